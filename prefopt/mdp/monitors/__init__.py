"""Finite memories that run beside an MDP, so that preferences over histories need no list of trajectories."""
