"""Whose database it is, and that product's own way to make it smaller."""

import os
from collections.abc import Container
from dataclasses import dataclass

from genie_tui.engine.system.host import Home, Host
from genie_tui.engine.telltales import BACKUP_FOLDERS
from genie_tui.engine.text import command_line


@dataclass(frozen=True)
class Product:
    name: str
    commands: tuple[str, ...] = ()
    """To be run in this order. genie only shows them."""


BACKUP = Product("a backup")


def hermes_home_of(host: Host, path: str) -> Home | None:
    """The home whose `state.db` is this resolved path, through a link or not."""
    owners = [home for home in host.homes if os.path.realpath(f"{home.path}/state.db") == path]
    return host.home_of(path) if host.home_of(path) in owners else next(iter(owners), None)


def product_of(host: Host, path: str) -> Product | None:
    if home := hermes_home_of(host, path):
        alone = sum(other.root == home.root for other in host.homes) == 1
        return _hermes(*(() if alone else ("-p", home.name)))
    if (project := path.removesuffix("/.aioson/runtime/aios.sqlite")) != path:
        prune = ("runtime:prune", project or "/", "--older-than=30", "--output-older-than=14", "--compact")
        return Product("aioson", (command_line("aioson", *prune),))
    if host.vellum_workspace and path == os.path.realpath(f"{host.vellum_workspace}/data/db/assistant.db"):
        return Product("Vellum")
    in_backup = not BACKUP_FOLDERS.isdisjoint(path.removeprefix(host.root).split("/")[:-1])
    return BACKUP if in_backup else None


def product_by_tables(names: Container[str]) -> Product | None:
    """For a database outside every home that genie knows."""
    return _hermes() if all(name in names for name in ("sessions", "messages", "messages_fts")) else None


def _hermes(*profile: str) -> Product:
    steps = (("prune", "--older-than", "90"), ("optimize",))
    return Product("Hermes", tuple(command_line("hermes", "sessions", *step, *profile) for step in steps))
