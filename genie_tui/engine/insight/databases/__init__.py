"""What is inside a SQLite database, and whether VACUUM would help."""
