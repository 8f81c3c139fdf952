"""The HTTP face: the guard, the routes and their schema."""
