"""Writes tables, and files for a shop to import."""
