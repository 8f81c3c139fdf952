"""What makes search quick. All of it is derived from SQLite, and can be made again."""
