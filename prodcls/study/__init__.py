"""The study of accuracy against the number of classes."""
