"""Carries out a plan: the guard, the executor and verification."""
