"""Answers from a finished model or run."""
