"""The clone gate."""
