"""Finds memories: filters, candidates, signals, ranking and packing. It only reads."""
