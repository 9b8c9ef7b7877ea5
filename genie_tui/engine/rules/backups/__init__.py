"""Backup retention and Hermes snapshots."""
