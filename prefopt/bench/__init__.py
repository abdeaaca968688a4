"""The benchmark runner: instances × methods × seeds, each run in its own process and each answer checked."""
