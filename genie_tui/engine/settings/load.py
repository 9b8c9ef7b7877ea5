"""Read the settings files, later ones winning key by key."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.settings.encoding import decode
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.settings.values import PROTECTIONS, Origin
from genie_tui.engine.system.host import Home, Host
from genie_tui.engine.system.paths import read_whole
from genie_tui.engine.text import MIB, show

if TYPE_CHECKING:
    from genie_tui.engine.settings.document import Layer

_LARGEST = 2 * MIB


def load_settings(host: Host, config: str | None = None) -> Settings:
    """The settings in force, with `config` read last. Raises `BadInput` naming file, line and key."""
    first = _usual(os.path.join(host.config_dir, "config.yaml"), Origin(host))
    of_home = {home.path: _of_home(host, home) for home in host.homes}
    last = [] if config is None else [_named(host, config)]
    every = [*first, *(layer for layers in of_home.values() for layer in layers), *last]
    if errors := [error for layer in every for error in layer.errors]:
        raise BadInput(errors[0])
    common: dict[str, Any] = {
        key: tuple(dict.fromkeys(item for layer in every for item in _listed(layer, key)))
        for key in PROTECTIONS
    }
    common["unknown_keys"] = tuple(dict.fromkeys(line for layer in every for line in layer.unknown))
    protections_set = {key for key in PROTECTIONS if common[key]}

    def governing(root: str, home: str) -> Settings:
        values: dict[str, Any] = {}
        for layer in [*first, *of_home.get(root, []), *of_home.get(home, []), *last]:
            values |= layer.values
        defaults: dict[str, Any] = {
            "git_clones_path": os.path.join(host.home, "projects"),
            "backup_paths": (os.path.join(host.home, "backup"), os.path.join(host.home, "backups")),
            "backup_stamps_path": os.path.join(root, "logs/stamps"),
        }
        return Settings(**(defaults | values | common), chosen=frozenset({*values, *protections_set}))

    by_home = {home.path: governing(home.root, home.path) for home in host.homes}
    return replace(governing(host.hermes_root, host.active_home), by_home=by_home)


def _listed(layer: "Layer", key: str) -> tuple[str, ...]:
    value = layer.values.get(key)
    return value if isinstance(value, tuple) else ()


def _of_home(host: Host, home: Home) -> list["Layer"]:
    path, origin = os.path.join(home.path, "config.yaml"), Origin(host, home.path)
    if home.managed:
        return _usual(path, origin)
    # Someone else's mistake must not stop this run, but what they protect stays protected.
    try:
        return [replace(layer, errors=[], unknown=[]) for layer in _usual(path, origin)]
    except BadInput:
        return []


def _usual(path: str, origin: Origin) -> list["Layer"]:
    if not os.path.lexists(path):
        return []
    try:
        return [_parse(path, read_whole(path, _LARGEST), origin)]
    except OSError as error:
        raise BadInput(f"cannot read the settings in {show(path)}: {cause(error)}") from None


def _named(host: Host, config: str) -> "Layer":
    # The shell leaves the ~ of --config=~/x alone.
    path = host.home + config[1:] if config.startswith("~/") else config
    try:
        with open(path, "rb") as file:  # may be a pipe, as in --config <(...)
            data = file.read(_LARGEST + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"--config {show(config)}: {cause(error)}") from None
    if len(data) > _LARGEST:
        raise BadInput(f"--config {show(config)}: too large to be a settings file")
    folder, name = os.path.split(os.path.realpath(path))
    is_agents = name == "config.yaml" and any(home.path == folder for home in host.homes)
    return _parse(path, data, Origin(host, folder if is_agents else None))


def _parse(path: str, data: bytes, origin: Origin) -> "Layer":
    from genie_tui.engine.settings.document import read_layer  # PyYAML is slow to import

    return read_layer(path, decode(data), origin)
