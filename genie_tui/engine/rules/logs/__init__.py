"""Logs of no particular product."""
