"""All that the command line and the screens may use of the engine. Internal, unlike `genie_tui.engine`.

Names load on first use, so that a mode starts only the parts that it needs. Each facade therefore says
twice where its names come from: as imports for the type checker, and as a table. A test compares the two.
"""

from collections.abc import Callable


def on_first_use(names_by_module: dict[str, str]) -> Callable[[str], object]:
    """A module's `__getattr__`."""
    homes = {name: module for module, names in names_by_module.items() for name in names.split()}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(name)
        return getattr(__import__(f"genie_tui.engine.{homes[name]}", fromlist=[name]), name)

    return load
