"""Editable models of a utility with too few objectives, in CP-SAT and in Pyomo."""
