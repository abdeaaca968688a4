"""Markov rewards: the best fit to an order, what they can express, and what approximating costs."""
