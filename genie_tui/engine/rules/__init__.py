"""What a path is, and who decides whether it goes."""
