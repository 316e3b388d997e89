"""The member that is a sparse linear model of word and character n-grams."""
