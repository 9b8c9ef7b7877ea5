"""Things to delete, and ways to delete them."""

import os

from genie_tui.engine.plan.planner import plan_paths
from genie_tui.engine.run.executor import execute

ODD_NAMES = [
    *("a[", "[b +", "keep[old].txt", "e\x1b[7mX", "two\nlines", "back\\slash", "-rf", " edge ", "'\"$(x)`"),
    *(os.fsdecode(b"caf\xe9.log"), "caf\xe9.log", "\u202egpj.exe", "\U0001f4a5", "x" * 255, "\x7f\x9b"),
    "gone (deleted)",
]


def junk(machine, name="/srv/junk", files=3, size=4096):
    for number in range(files):
        machine.file(f"{name}/{number:04}", size)
    return machine.path(name)


def junk_left(top, files):
    """Counted by name. Listing would hold the folder open, and a running genie would rightly keep it."""
    return sum((top / f"{number:04}").exists() for number in range(files))


def planned(machine, *paths, session=None):
    plan = plan_paths(session or machine.session(), [str(machine.path(path)) for path in paths])
    assert not plan.refused
    return plan


def remove(machine, *paths, **options):
    return execute(machine.session(), planned(machine, *paths), **options)


def deep(top, levels, every=1):
    """A chain of folders, with a file in every so many."""
    fd = os.open(top, os.O_RDONLY)
    for level in range(levels):
        if level % every == 0:
            os.close(os.open("f", os.O_CREAT | os.O_WRONLY, dir_fd=fd))
        os.mkdir("d", dir_fd=fd)
        above, fd = fd, os.open("d", os.O_RDONLY, dir_fd=fd)
        os.close(above)
    os.close(fd)


def use_up_inodes(folder):
    for number in range(100_000):
        try:
            (folder / f"inode-{number}").touch()
        except OSError:
            break
    assert os.statvfs(folder).f_ffree == 0
