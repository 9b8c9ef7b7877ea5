"""The operating system's own stores."""
