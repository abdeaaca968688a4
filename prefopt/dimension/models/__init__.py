"""Editable models of dimension, in CP-SAT and in Pyomo."""
