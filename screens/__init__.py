"""The screens. Import them as `genie_tui.screens`."""
