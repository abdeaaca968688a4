"""The instance file: an MDP with preferences and policies."""
