"""Estimates from comparisons that are already in."""
