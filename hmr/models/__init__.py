"""Embedders and other models: compiling them, running them, and telling them apart."""
