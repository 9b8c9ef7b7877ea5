"""Docker's build cache and dangling images. Never its volumes, containers or tagged images."""

import os
from collections.abc import Iterator

from genie_tui.engine.model import Command, Kind, Ruling
from genie_tui.engine.rules.judge.hooks import Found
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.rules.tool_commands import NotOffered, installed, offer, offers, preview, wanted_store
from genie_tui.engine.system.docker import data_root, parse_size, socket_of
from genie_tui.engine.system.paths import look
from genie_tui.engine.text import count, show


def find(view: View) -> Iterator[Found]:
    return offers("docker", view, [_prunes(view)])


def _prunes(view: View) -> Iterator[Ruling]:
    host = view.host
    if not (root := wanted_store(view, data_root(host))):
        return
    socket = socket_of(host)
    # Merely connecting to the socket would make systemd start a stopped engine, and its containers.
    if not socket or not any(process.name == "dockerd" for process in view.processes.running):
        raise NotOffered(f"Docker is not running, so its clean-up of {show(root)} is not offered")
    # The socket is named, so that neither DOCKER_HOST nor a context can aim this at another machine.
    docker = (installed(view, "docker", root), "--host", f"unix://{socket}")
    actual = preview(view, [*docker, "info", "--format", "{{json .DockerRootDir}}"])
    if os.path.realpath(actual) != root:
        raise NotOffered(f"Docker keeps its data in {show(actual)}, not in {show(root)}")
    usage = preview(view, [*docker, "system", "df", "--verbose", "--format", "{{json .}}"])

    records = [r for r in usage["BuildCache"] or () if "true" not in (r["InUse"], r["Shared"])]
    frees = sum(parse_size(record["Size"]) for record in records)
    if frees and (store := wanted_store(view, f"{root}/buildkit")):
        what = f"{count(len(records), 'unused record')} in Docker's build cache"
        command = Command((*docker, "builder", "prune", "--all", "--force"), frees, what)
        yield offer(store, Kind.CACHE, command, "The next image builds start from nothing, and take longer.")

    images = [i for i in usage["Images"] or () if i["Repository"] == "<none>" and i["Containers"] == "0"]
    frees = sum(parse_size(image["UniqueSize"]) for image in images)
    place = f"{root}/image" if look(f"{root}/image") else host.at("/var/lib/containerd")
    if frees and (store := wanted_store(view, place)):
        what = f"{count(len(images), 'Docker image')} with no tag and no container"
        command = Command((*docker, "image", "prune", "--force"), frees, what)
        yield offer(
            store, Kind.CACHE, command, "They must be built or pulled again; volumes are not touched."
        )
