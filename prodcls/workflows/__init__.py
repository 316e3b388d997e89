"""Whole jobs, put together from the packages below."""
