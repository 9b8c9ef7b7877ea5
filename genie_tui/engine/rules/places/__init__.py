"""Known places, as YAML data."""
