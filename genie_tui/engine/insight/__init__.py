"""Read-only answers: where the space went, and what is inside a database."""
