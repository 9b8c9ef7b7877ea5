"""The mount table. A bind mount shares its device with its source, so devices cannot tell mounts apart."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from genie_tui.engine.system.paths import lineage, within

_IN_MEMORY = {"tmpfs", "ramfs", "devtmpfs"}
_REMOTE = ("nfs", "cifs", "smb", "fuse.", "9p", "ceph", "glusterfs", "lustre", "afs", "davfs", "autofs")
_OCTAL = re.compile(rb"\\([0-7]{3})")


@dataclass(frozen=True)
class Mount:
    point: str
    fstype: str
    source: str
    device: str
    root: str
    """The folder of the filesystem that is mounted here; not `/` for a bind mount."""
    read_only: bool

    @property
    def in_memory(self) -> bool:
        return self.fstype in _IN_MEMORY

    @property
    def may_hang(self) -> bool:
        """Whether a server or a daemon answers for it, so that even `stat` can block for good."""
        return self.fstype == "fuse" or self.fstype.startswith(_REMOTE)


@dataclass(frozen=True)
class Mounts:
    table: tuple[Mount, ...]

    @cached_property
    def by_point(self) -> dict[str, Mount]:
        return {mount.point: mount for mount in self.table}  # a later mount covers an earlier one

    def holding(self, path: str) -> Mount:
        """The mount that an absolute, resolved path lies on."""
        found = (self.by_point[folder] for folder in lineage(path) if folder in self.by_point)
        return next(found, None) or Mount("/", "unknown", "", "", "/", False)  # a chroot lists no root

    def may_hang(self, path: str) -> bool:
        """Whether the way to a path leads through a mount that may hang. If `/` hangs, all is lost anyway."""
        above = (self.by_point.get(folder) for folder in lineage(path) if folder != "/")
        return any(mount and mount.may_hang for mount in above)

    def below(self, path: str) -> list[Mount]:
        """The mounts strictly under a path."""
        return [mount for point, mount in self.by_point.items() if point != path and within(point, path)]

    def bound_from(self, path: str) -> Mount | None:
        """A bind mount whose source is this path or lies under it."""
        here = self.holding(path)
        on_disk = os.path.normpath(f"{here.root.rstrip('/')}/{path[len(here.point) :].lstrip('/')}")
        binds = (mount for mount in self.table if mount.device == here.device and mount is not here)
        return next((mount for mount in binds if within(mount.root, on_disk)), None)

    def names_by_folder(self, path: str) -> dict[str, set[str]]:
        """For each folder under `path` that has mount points, their names."""
        names: dict[str, set[str]] = {}
        for mount in self.below(path):
            folder, name = os.path.split(mount.point)
            names.setdefault(folder, set()).add(name)
        return names


def read_mounts() -> Mounts:
    try:
        with open("/proc/self/mountinfo", "rb") as file:
            lines = file.read().split(b"\n")
    except OSError:
        return Mounts(())
    return Mounts(tuple(_parse(line) for line in lines if line))


def _parse(line: bytes) -> Mount:
    fields = [unescape(field) for field in line.split(b" ")]
    fstype, source, options = fields[fields.index("-", 6) + 1 :][:3]
    read_only = "ro" in fields[5].split(",") or "ro" in options.split(",")
    return Mount(fields[4], fstype, source, fields[2], fields[3], read_only)


def unescape(field: bytes) -> str:
    """A path as the kernel's tables write it, with `\\040` for a space."""
    return os.fsdecode(_OCTAL.sub(lambda match: bytes([int(match[1], 8)]), field))
