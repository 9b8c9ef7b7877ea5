"""A Hermes agent's snapshots, logs, cron output and sessions."""
