"""SQLite files: where they are, how much of each is bloat, what to do about it, and whether they survived."""
