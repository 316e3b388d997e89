"""Predicts with a finished model or run."""
