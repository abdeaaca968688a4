"""Pareto frontiers over all policies, and what planning with an approximate utility costs."""
