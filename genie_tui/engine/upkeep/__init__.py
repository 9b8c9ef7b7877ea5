"""The daily self-check of an agent's home."""
