"""Rewards for an instance with a monitor, whose trajectories are too many to list."""
