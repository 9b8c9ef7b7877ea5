"""The machine: volumes, mounts, processes, git, SQLite and outside commands."""
