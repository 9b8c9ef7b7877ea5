"""What runs by itself on this machine: cron entries, units and shell scripts. Read, never run."""
