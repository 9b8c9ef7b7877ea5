"""The real entry point on a test's machine, behind the same fence. `launch.py` starts this."""

import fcntl
import json
import os
import resource
import signal
import sys
import termios
import time
from pathlib import Path

from genie_tui.cli.main import run
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.kernel import checked, libc
from tests.support.fence import Fence

NEW_MOUNTS, BIND, RECURSIVE, PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def mount(source, point, fs=b"", flags=0, options=""):
    checked(libc.mount(os.fsencode(source), os.fsencode(point), fs, flags, options.encode()))


def own_mounts():
    """Whatever is mounted from here on is seen by no other process, and goes with this one."""
    checked(libc.unshare(NEW_MOUNTS))
    mount("none", "/", flags=RECURSIVE | PRIVATE)


def hang(point):
    """A FUSE mount whose daemon never answers."""
    device = os.open("/dev/fuse", os.O_RDWR)
    mount("dead", point, b"fuse.dead", options=f"fd={device},rootmode=40000,user_id=0,group_id=0")


def become(uid, needed):
    """Python and the test's folder may lie in root's private folders; show just these in their place."""
    held = {Path(path).resolve(): os.open(path, os.O_PATH) for path in needed}
    closed = {folder for path in held for folder in path.parents if not folder.stat().st_mode & 1}
    for folder in sorted(closed):
        if closed.isdisjoint(folder.parents):
            mount("tmpfs", folder, b"tmpfs", options="mode=755")
    for path, fd in sorted(held.items()):
        if not closed.isdisjoint(path.parents):
            path.mkdir(parents=True, exist_ok=True)
            mount(f"/proc/self/fd/{fd}", path, flags=BIND | RECURSIVE)
        os.close(fd)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    libc.prctl(4, 1)  # dumpable again, as after a login, so that /proc/self is ours


def main(root, ahead, user=None, hung=None, slow=0, descriptors=0, controlling=False, prelude="", proc=""):
    """`proc` is `none`, or the options to mount /proc with."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the suite itself may run under nohup
    if controlling:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    if hung or user or proc:
        own_mounts()
    if hung:
        hang(hung)
    if proc == "none":
        mount("tmpfs", "/proc", b"tmpfs")
    elif proc:
        mount("proc", "/proc", b"proc", options=proc)
    if user:
        become(user, [root, sys.prefix, sys.base_prefix, Path(__file__).parents[2]])
    if descriptors:
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    Fence().folder = root
    if slow:
        sys.addaudithook(lambda event, _: event == "os.remove" and time.sleep(slow))
    exec(prelude, {"os": os, "sys": sys, "time": time})
    run(lambda **chosen: Host.detect(root=root, clock=lambda: time.time() + ahead, **chosen))


if __name__ == "__main__":
    main(**json.loads(sys.argv.pop(1)))
