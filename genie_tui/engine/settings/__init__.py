"""Settings: one frozen, validated value, and the files it is read from."""
