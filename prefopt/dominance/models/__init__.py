"""Editable models of the heaviest up-set, in Pyomo and in CP-SAT."""
