"""Where this machine's Docker engine is, and how it writes sizes."""

import json
import os
import re

from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import look, read_head, within
from genie_tui.engine.text import MIB

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kKMGTP]?)B")
_TOTAL = re.compile(r"^Total(?: reclaimed space)?:\s+(\S+)", re.MULTILINE)


def data_root(host: Host) -> str:
    if _rootless_socket(host):
        settings, usual = f"{host.home}/.config/docker/daemon.json", f"{host.home}/.local/share/docker"
    else:
        settings, usual = host.at("/etc/docker/daemon.json"), host.at("/var/lib/docker")
    try:
        return host.at(json.loads(read_head(settings, MIB))["data-root"].replace("\0", ""))
    except (ValueError, LookupError, TypeError, AttributeError):
        return usual


def socket_of(host: Host) -> str | None:
    socket = os.path.realpath(_rootless_socket(host) or host.at("/run/docker.sock"))
    return socket if within(socket, host.root) and look(socket) else None


def _rootless_socket(host: Host) -> str | None:
    socket = host.at(f"/run/user/{host.uid}/docker.sock")
    return socket if look(socket) else None


def parse_size(text: str) -> int:
    """`1.5GB` in bytes: Docker counts in thousands. `N/A` is 0."""
    match = _SIZE.match(text)
    return round(float(match[1]) * 1000 ** " KMGTP".index(match[2].upper() or " ")) if match else 0


def reclaimed(output: str) -> int:
    """What a prune says that it freed."""
    return sum(map(parse_size, _TOTAL.findall(output)))
