"""Solvers behind one discipline of time limits, statuses and Ctrl-C. Each module loads its own solver only."""
