"""The best utility with too few objectives."""
