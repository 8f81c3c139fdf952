"""Reads other programs' files as lines for `/import`. `reading.Reading` is the way in."""
