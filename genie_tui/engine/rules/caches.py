"""The caches and leftovers in `places/*.yaml` that have a category."""

import os
from collections.abc import Iterator
from dataclasses import replace

from genie_tui.engine.catalog.places import Match, Places
from genie_tui.engine.model import Action, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system.paths import exact, look, within
from genie_tui.engine.text import show

# `npm config set prefix ~/.npm` is common advice.
_STRANGERS = {"lib/node_modules": "installed programs", ".git": "a git repository"}


def find(view: View) -> Iterator[Ruling | Note]:
    for match in Places(view.host).existing:
        if match.place.category and view.wants(real := os.path.realpath(match.path)) and not _is_empty(real):
            yield _rule(match, real, view)


def _rule(match: Match, real: str, view: View) -> Ruling:
    action = Action.EMPTY if os.path.isdir(real) and match.place.whole else Action.DELETE
    ruling = replace(match.place.ruling(real), action=action, proposed=True)
    if real != exact(match.path):
        why = f"{show(match.path)} is a symlink to it, so genie cannot be sure that it is only a cache"
        return _suspect(ruling, why)
    if match.place.verdict is not Verdict.AUTO:
        return ruling
    if action is not Action.EMPTY:
        return _suspect(ruling, "it is not a folder, so it is not that cache")
    for name, what in _STRANGERS.items():
        if look(os.path.join(real, name)):
            return _suspect(ruling, f"it also holds {what} ({name})")
    host = view.host
    ours = [host.home, host.cache_dir, *(os.path.dirname(home.root) for home in host.managed_homes)]
    if not any(within(match.path, folder) for folder in ours if folder != host.root):
        return replace(ruling, reasons=(*ruling.reasons, "it is in another user's home"))
    return replace(ruling, verdict=Verdict.AUTO, tier=1)


def _suspect(ruling: Ruling, why: str) -> Ruling:
    """It may be more than a cache, so what is inside counts."""
    loss = f"{ruling.consequence} Anything else in it is gone for good."
    return replace(ruling, reasons=(*ruling.reasons, why), consequence=loss, whole=False)


def _is_empty(path: str) -> bool:
    try:
        with os.scandir(path) as entries:
            return next(entries, None) is None
    except NotADirectoryError:
        return False
    except OSError:
        return True  # not ours to see, so not ours to propose
