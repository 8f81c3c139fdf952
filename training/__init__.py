"""Trains the judge and chooses its cut-offs. Not part of the wheel."""
