"""The command line: arguments, one module for each mode, text and JSON output."""
