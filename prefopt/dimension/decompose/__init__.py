"""Splitting an order into prime pieces, and the polynomial test for dimension 2."""
