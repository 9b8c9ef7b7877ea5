"""Other agents' workspaces: aioson and Vellum."""
