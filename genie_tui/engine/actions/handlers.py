"""Which module carries out which action."""

from importlib import import_module

from genie_tui.engine.actions.base import Handler
from genie_tui.engine.model import Action


def handler_for(action: Action) -> Handler:
    """Imported on demand: a plain deletion should not wait for tarfile and gzip to load."""
    name = "remove" if action in (Action.DELETE, Action.EMPTY) else action.value
    return import_module(f"{__package__}.{name}")
