"""Scores, the audit of labels, and the report."""
