"""Fitting members to labelled products."""
