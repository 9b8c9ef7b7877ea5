"""aioson's folders, its keep list and its own prunes."""
