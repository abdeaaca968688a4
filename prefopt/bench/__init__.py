"""The benchmark runner: instances × methods × seeds, run in supervised processes, with each answer checked."""
