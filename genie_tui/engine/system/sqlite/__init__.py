"""Reading SQLite files without writing a byte."""
