"""Sets the demo up in a folder of its own, and takes it all down again."""

import os
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from genie_tui.demo.mess import AGENT_LOG, STATE_DB, Mess
from genie_tui.engine.errors import GenieError
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.volumes import Volume, volume_of
from genie_tui.engine.system.walk import Left, Listed, walk
from genie_tui.engine.text import DAY, MIB

_ROOMY, _LEAST = 400 * MIB, 48 * MIB
# No one can set a file's ctime back, so the demo's clock runs ahead instead.
_AHEAD = 10 * DAY
_AGENT = """
import select, sqlite3, sys
with open("/proc/self/comm", "w") as name:
    name.write("hermes")
database, log = sqlite3.connect(sys.argv[1]), open(sys.argv[2], "a", buffering=1)
with database:
    database.execute("INSERT INTO sessions (id) VALUES ('running')")
print(flush=True)
while not select.select([sys.stdin], [], [], 1)[0]:
    log.write("DEBUG gateway: heartbeat\\n")
"""


@contextmanager
def demo_host(real: Host) -> Iterator[Host]:
    """A host whose root is a new folder. The guard refuses any path outside a host's root."""
    places = _places(real)
    roomy = [place for place in places if place[1].free_bytes > _ROOMY] or places
    if not roomy:
        raise GenieError("the demo needs 48 MiB free in /dev/shm, /tmp or /var/tmp")
    place, volume = roomy[0]
    disks = [folder for folder, other in places if not other.mount.in_memory and other.point != volume.point]
    with ExitStack() as stack:
        root = stack.enter_context(_throwaway(place))
        environ = {"HOME": os.path.join(root, "root")}
        environ |= {
            key: value for key, value in real.environ.items() if key.startswith(("PATH", "TERM", "L"))
        }
        spare = stack.enter_context(_throwaway(disks[0])) if disks else ""  # to offload to
        Mess(root, real.clock() + _AHEAD, environ, small=volume.free_bytes <= _ROOMY).build()
        stack.enter_context(running_agent(root))
        host = Host.detect(root=root, environ=environ, clock=lambda: real.clock() + _AHEAD)
        yield replace(host, spare_folder=spare)


@contextmanager
def running_agent(root: str) -> Iterator[None]:
    """A real process that holds the database and writes the log. It ends when its input closes."""
    argv = [sys.executable, "-ISB", "-c", _AGENT, os.path.join(root, STATE_DB), os.path.join(root, AGENT_LOG)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", start_new_session=True
    ) as agent:
        assert agent.stdout
        agent.stdout.readline()
        yield


def _places(real: Host) -> list[tuple[str, Volume]]:
    """Memory first: the disk may be the very thing that is full."""
    folders = (os.path.realpath(real.at(name)) for name in ("/dev/shm", "/tmp", "/var/tmp"))
    places = [(folder, volume_of(folder)) for folder in folders if os.access(folder, os.W_OK | os.X_OK)]
    return [place for place in places if place[1].free_bytes > _LEAST]


@contextmanager
def _throwaway(place: str) -> Iterator[str]:
    folder = os.path.join(place, f"genie-demo-{os.urandom(2).hex()}")
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        with suppress(OSError):
            _remove(folder)


def _remove(folder: str) -> None:
    for step in walk(folder):
        if isinstance(step, Left):
            os.rmdir(step.name, dir_fd=step.parent_fd)
        elif isinstance(step, Listed):
            for name in (name for name, info in step.entries if not stat.S_ISDIR(info.st_mode)):
                os.unlink(name, dir_fd=step.fd)
    os.rmdir(folder)
