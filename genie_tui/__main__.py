"""`python -m genie_tui`."""

from genie_tui.cli.main import run

run()
