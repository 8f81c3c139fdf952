"""A file in, records out: one reader for each format."""
