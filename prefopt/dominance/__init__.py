"""Which lottery or policy dominates which, and which policies are optimal, under a partial order."""
