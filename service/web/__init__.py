"""The HTTP API: access checks, the routes and their schema."""
