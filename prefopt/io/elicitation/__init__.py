"""Transcripts and batches of questions."""
