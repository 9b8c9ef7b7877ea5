"""Code about other people's software. Most products need none: see `catalog/`."""
