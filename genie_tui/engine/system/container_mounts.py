"""The host's paths that containers mount when they start, read from the engines' files."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from genie_tui.engine.system.docker import data_root
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import read_head, within
from genie_tui.engine.text import MIB, show


def container_mounts(host: Host) -> list[tuple[str, str]]:
    """Each resolved path, with who mounts it. No daemon is asked, so a stopped engine counts too."""
    dockers = {data_root(host), *(f"{home}/.local/share/docker" for home in host.user_homes)}
    podmans = [host.at("/var/lib"), *(f"{home}/.local/share" for home in host.user_homes)]
    found = [one for root in sorted(dockers) for one in _docker(root)]
    found += [one for folder in podmans for one in _podman(f"{folder}/containers/storage")]
    return [
        (os.path.realpath(path if within(path, host.root) else host.at(path)), who)
        for path, who in found
        if path.startswith("/") and "\0" not in path and _is_a_name(path)
    ]


def _docker(root: str) -> Iterator[tuple[str, str]]:
    for file in glob.glob(f"{glob.escape(root)}/containers/*/config.v2.json"):
        record = _read(file)
        name = _text(record, "Name").lstrip("/") or file.split("/")[-2][:12]
        for mount in _items(record, "MountPoints"):
            if _text(mount, "Type") == "bind":
                yield _text(mount, "Source"), f"the container {show(name)}"
    for file in glob.glob(f"{glob.escape(root)}/volumes/*/opts.json"):
        yield _text(_read(file), "MountDevice"), f"the Docker volume {show(file.split('/')[-2])}"


def _podman(root: str) -> Iterator[tuple[str, str]]:
    """A container gets its `config.json` when it first starts. Until then only the database knows it."""
    unstarted = {_text(record, "id"): record["spec"] for record in _in_bolt(f"{root}/libpod/bolt_state.db")}
    for listing in glob.glob(f"{glob.escape(root)}/*-containers/containers.json"):
        for container in _items({"all": _read(listing)}, "all"):
            key = _text(container, "id")
            name = next(map(str, _items(container, "names")), key[:12])
            spec = _read(os.path.join(os.path.dirname(listing), key, "userdata/config.json"))
            for mount in _items(spec or unstarted.get(key), "mounts"):
                if _text(mount, "type") == "bind" and not within(_text(mount, "source"), root):
                    yield _text(mount, "source"), f"the container {show(name)}"


def _in_bolt(path: str) -> Iterator[Any]:
    """The containers' settings, which lie in the file as plain JSON. Removed ones may be among them."""
    text, decoder = os.fsdecode(read_head(path, 64 * MIB)), json.JSONDecoder()
    for start in re.finditer(r'\{"spec":', text):
        with suppress(ValueError, RecursionError):
            yield decoder.raw_decode(text[start.start() : start.start() + MIB])[0]


def _read(path: str) -> Any:
    try:
        return json.loads(read_head(path, 16 * MIB))
    except (ValueError, RecursionError):
        return None  # the engine cannot start that container either


def _text(record: Any, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def _items(record: Any, key: str) -> list[Any]:
    value = record.get(key) if isinstance(record, dict) else None
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def _is_a_name(path: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in path)
