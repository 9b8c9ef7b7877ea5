"""systemd's services, with their drop-ins and timers, as they are on disk."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

Setting = tuple[str, str, str, int]
"""Key, value, file and line."""


@dataclass(frozen=True)
class Unit:
    name: str
    path: str
    settings: tuple[Setting, ...]
    enabled: bool
    timer: str
    """The timer that starts it and when, or empty."""

    def values(self, key: str) -> list[str]:
        return [value for name, value, _, _ in self.settings if name == key]


def words_of(value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError:
        return value.split()


def read_units(
    folders: Sequence[str], listing: Callable[[str], list[str]], load: Callable[[str], str]
) -> Iterator[Unit]:
    """The services of one systemd instance. An earlier folder hides a later one's unit of the same name."""
    files: dict[str, str] = {}
    extras: dict[str, list[str]] = {}
    wanted: set[str] = set()
    for path in (
        path for folder in dict.fromkeys(map(os.path.realpath, folders)) for path in listing(folder)
    ):
        name = os.path.basename(path)
        if name.endswith((".wants", ".requires")):
            wanted.update(_template(os.path.basename(link)) for link in listing(path))
        elif name.endswith(".d"):
            extras.setdefault(name[:-2], []).extend(p for p in listing(path) if p.endswith(".conf"))
        elif name.endswith((".service", ".timer")):
            files.setdefault(name, path)

    def settings(name: str) -> tuple[Setting, ...]:
        found: list[Setting] = []
        for path in [files[name], *sorted(extras.get(name, []), key=os.path.basename)]:
            for setting in _parse(load(path), path):
                found = [*found, setting] if setting[1] else [old for old in found if old[0] != setting[0]]
        return tuple(found)

    timers: dict[str, str] = {}
    for name in sorted((name for name in files if name.endswith(".timer")), key=wanted.__contains__):
        own = {key: value for key, value, _, _ in settings(name)}
        service = _template(own.get("Unit", name.removesuffix(".timer") + ".service"))
        timers[service] = ", ".join([name, *(f"{k}={v}" for k, v in own.items() if k.startswith("On"))])
        wanted.update([service] if name in wanted else [])
    for name, path in files.items():
        if name.endswith(".service") and os.path.realpath(path) != os.devnull:
            yield Unit(name, path, settings(name), name in wanted, timers.get(name, ""))


def _template(name: str) -> str:
    stem, at, instance = name.partition("@")
    return f"{stem}@.{instance.rpartition('.')[2]}" if at else name


def _parse(text: str, path: str) -> Iterator[Setting]:
    pending = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(("#", ";")):
            continue
        if line.endswith("\\"):
            pending += line[:-1] + " "
            continue
        key, equals, value = (pending + line).partition("=")
        pending = ""
        if equals:
            yield key.strip(), value.strip(), path, number
