"""Finite-horizon MDPs, their policies, and preferences over what happens in them."""
