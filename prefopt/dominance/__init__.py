"""Which lottery or policy dominates which, under a partial order."""
