"""Why the disk is full, with evidence."""
