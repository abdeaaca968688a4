"""Proving that fewer objectives are too few."""
