"""Markov rewards: the best fit to an order, and what they can express."""
