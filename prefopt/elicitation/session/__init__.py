"""Asking and telling: keeps any method in step with the answers given, undone or replayed."""
