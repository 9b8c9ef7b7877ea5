"""Where the FILESYSTEM.md files are, and what they protect."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from genie_tui.engine.errors import cause
from genie_tui.engine.settings.encoding import decode
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.settings.values import Origin, is_glob, split_list
from genie_tui.engine.system.host import Home, Host
from genie_tui.engine.system.paths import read_whole
from genie_tui.engine.text import MIB, show

if TYPE_CHECKING:
    from genie_tui.engine.store.filesystem_entries import Listing

NAME = "FILESYSTEM.md"
LARGEST = 4 * MIB


@dataclass(frozen=True)
class Source:
    """A FILESYSTEM.md, and the agent home that it speaks for, if any."""

    path: str
    home: Home | None

    @property
    def managed(self) -> bool:
        return self.home is None or self.home.managed

    def origin(self, host: Host) -> Origin:
        return Origin(host, self.home.path if self.home else None)

    def read(self) -> "Listing":
        """Raises `OSError`."""
        from genie_tui.engine.store.filesystem_entries import parse  # most boxes have no such file

        return parse(decode(read_whole(self.path, LARGEST)))


def sources(host: Host, settings: Settings) -> list[Source]:
    """Every FILESYSTEM.md that exists, once each, the active home's first."""
    places: list[Source] = []
    homes = sorted(host.homes, key=lambda home: (home.path != host.active_home, not home.managed))
    if settings.filesystem_md:
        places.append(Source(settings.filesystem_md, host.home_of(host.active_home)))
    for home in homes:
        usual = (os.path.join(home.path, "references", NAME), os.path.join(home.path, NAME))
        places += [
            Source(path, home) for path in (settings.for_home(home.path).filesystem_md, *usual) if path
        ]
    places.append(Source(os.path.join(host.config_dir, NAME), None))
    found: dict[str, Source] = {}
    for source in places:
        if os.path.lexists(source.path):
            found.setdefault(os.path.realpath(source.path), source)
    return list(found.values())


def never_touch(host: Host, settings: Settings) -> tuple[list[tuple[str, str]], list[str]]:
    """Each protected path or glob with the file that says so, and what could not be read or understood."""
    kept: list[tuple[str, str]] = []
    problems: list[str] = []
    for source in sources(host, settings):
        try:
            manifest = source.read()
        except OSError as error:
            if source.managed or not isinstance(error, PermissionError):  # another user's private file
                problems.append(f"cannot read {show(source.path)}: {cause(error)}")
            continue
        trouble = list(manifest.problems)
        for entry in manifest.entries:
            typed = entry.fields.get("path") or entry.fields.get("pattern")
            if entry.group == "never_touch" and typed:
                try:
                    kept += [(path, source.path) for path in _meanings(host, source, typed)]
                except ValueError as error:
                    trouble.append((entry.line, str(error)))
        problems += [f"{show(source.path)}, line {line}: {what}" for line, what in sorted(trouble)[:1]]
    return list(dict.fromkeys(kept)), problems


def _meanings(host: Host, source: Source, typed: str) -> list[str]:
    """A relative entry, such as `auth.json`, is protected in every place that its writer can have meant.

    Not at every depth, though: each snapshot holds a `state.db`, and none could ever go.
    """
    origin = source.origin(host)
    path = origin.expand(typed)
    if path.startswith(("/", "*")):
        parts = [origin.expand(part) for part in split_list(typed) if part.startswith(("/", "~/"))]
        return [path, *parts] if len(parts) > 1 else [path]  # it may be several, as in `path: /a, /b`
    root = source.home.root if source.home else host.hermes_root
    bases = [*(home.path for home in host.homes if home.root == root), origin.user_home]
    anywhere = [path] if is_glob(path) and "/" not in path else []
    return [*(os.path.normpath(os.path.join(base, path)) for base in bases), *anywhere]
