"""Asking git about a repository without changing it or running its programs."""
