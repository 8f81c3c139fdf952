"""Benchmarks. Each module with a `main` is one command: `python -m benchmarks.NAME --help`."""
