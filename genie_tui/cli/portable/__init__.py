"""genie as one file, and on other hosts through ssh."""
