"""The caches and leftovers of the catalog that have a category."""

import os
from collections.abc import Iterator
from dataclasses import replace

from genie_tui.engine.catalog.model import Match
from genie_tui.engine.model import Action, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.barriers import in_use
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system import uv_cache
from genie_tui.engine.system.paths import children, exact, is_folder, look, within
from genie_tui.engine.system.writing import followed
from genie_tui.engine.text import show

# `npm config set prefix ~/.npm` is common advice.
_STRANGERS = {"lib/node_modules": "installed programs", ".git": "a git repository"}


def find(view: View) -> Iterator[Ruling | Note]:
    for match in view.places.existing:
        real = followed(match.path) if match.place.category else None
        if real and view.wants(real) and not _is_empty(real):
            ruling = _rule(match, real, view)
            needed = uv_cache.why_needed(real, view.host, view.mounts) if _is_uvs(match, real) else ""
            yield _relied_on(ruling, needed) if needed else ruling
            if ruling.whole and (parts := _parts(real)) and (needed or in_use(real, view)):
                yield from (_spare(ruling, *part) for part in parts if not in_use(part[0], view))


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


def _is_uvs(match: Match, real: str) -> bool:
    return os.path.basename(match.path) == "uv" or look(f"{real}/archive-v0") is not None


def _relied_on(cache: Ruling, why: str) -> Ruling:
    loss = "Those environments stop working until uv sync makes each of them again."
    return replace(
        cache,
        verdict=Verdict.OWNER,
        tier=None,
        reasons=(*cache.reasons, why),
        consequence=loss,
        rule="uv.linked-cache",
    )


def _parts(cache: str) -> list[tuple[str, str, str]]:
    """What can go on its own from a cache that has to stay: each path, its rule, and what it is."""
    parts = [
        (path, "uv.dead-environments", "a uvx environment") for path in uv_cache.tool_environments(cache)
    ]
    by_npx = [(path, "npm.dead-environments", "an npx environment") for path, _ in children(f"{cache}/_npx")]
    parts += by_npx + [(f"{cache}/_cacache", "npm.downloads", "npm's downloads")] * bool(by_npx)
    return [part for part in parts if is_folder(part[0]) and exact(part[0]) == part[0]]


def _spare(cache: Ruling, path: str, rule: str, what: str) -> Ruling:
    return replace(
        cache,
        path=path,
        verdict=Verdict.OWNER,
        reasons=(f"{what} that no running program uses",),
        consequence="It is made again when it is next needed, which may take a download.",
        action=Action.DELETE,
        tier=None,
        rule=rule,
        what=what,
    )


def _suspect(ruling: Ruling, why: str) -> Ruling:
    """It may be more than a cache, so what is inside counts."""
    loss = f"{ruling.consequence} Anything else in it is gone for good."
    return replace(ruling, reasons=(*ruling.reasons, why), consequence=loss, whole=False, doubt=why)


def _is_empty(path: str) -> bool:
    try:
        with os.scandir(path) as entries:
            return next(entries, None) is None
    except NotADirectoryError:
        return False
    except OSError:
        return True  # not ours to see, so not ours to propose
