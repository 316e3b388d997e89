"""Reading catalogues, making folds and writing tables."""
