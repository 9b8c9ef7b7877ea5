"""Tools' own clean-up commands: apt, dnf, journalctl, Docker, git-lfs and aioson."""
