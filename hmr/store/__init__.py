"""SQLite, the only truth: the connection and its key, migrations, and one module per kind of record."""
