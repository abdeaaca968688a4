"""Whether any policy dominates a given one, and policies that none does."""
