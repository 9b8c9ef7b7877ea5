"""Where genie keeps its own files, and how it writes them on a disk that may be full."""

import contextlib
import os
import stat
from collections.abc import Iterator

from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import lineage, look, within
from genie_tui.engine.system.volumes import list_volumes


def state_folders(host: Host) -> Iterator[str]:
    """The state folder, then the spare ones, best first: other disks, then memory."""
    yield host.state_dir
    name = f".genie-{host.uid}"
    mounts = read_mounts()
    disks = [volume.mount for volume in list_volumes(host)]
    tops = [m.point for m in disks if not (m.in_memory or m.read_only)]
    tops = sorted(top for top in tops if top != "/" and within(top, host.root) and not within(top, "/boot"))
    tops += map(host.at, ("/var/tmp", "/run", f"/run/user/{host.uid}", "/dev/shm", "/tmp"))
    for top in sorted(dict.fromkeys(tops), key=lambda top: mounts.holding(top).in_memory):
        if not mounts.may_hang(top) and os.path.isdir(top):
            yield os.path.join(top, name)


def existing_state_folders(host: Host) -> list[str]:
    """The state folder, and every spare one that is really ours."""
    return [folder for folder in state_folders(host) if folder == host.state_dir or _private(folder, host)]


def make_folder(host: Host, folder: str, sub: str = "") -> str:
    """Create a state folder, private to the user. Raises `OSError`."""
    if folder == host.state_dir:
        missing = [path for path in lineage(folder) if not os.path.exists(path)]
        for path in reversed(missing):
            with contextlib.suppress(FileExistsError):
                os.mkdir(path, 0o700)
                _give_to_parents_owner(path, path != folder)
    else:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        if not _private(folder, host):
            raise PermissionError(13, "it belongs to someone else", folder)
    path = os.path.join(folder, sub) if sub else folder
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, 0o700)
    return path


def write_whole(path: str, data: bytes) -> None:
    """Replace a file of ours, or leave it as it was. Raises `OSError`."""
    draft = f"{path}.{os.getpid()}.draft"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _give_to_parents_owner(path: str, shared: bool) -> None:
    """Under sudo, `~/.local` must not end up root's."""
    above = os.stat(os.path.dirname(path))
    if shared and os.geteuid() == 0 and above.st_uid:
        os.chown(path, above.st_uid, above.st_gid, follow_symlinks=False)


def _private(folder: str, host: Host) -> bool:
    """A spare folder may sit in a place that anyone can write to."""
    info = look(folder)
    return bool(info and stat.S_ISDIR(info.st_mode) and info.st_uid == host.uid and not info.st_mode & 0o077)
