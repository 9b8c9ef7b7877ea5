"""Random machines: after `--clean`, all that was relied on is intact, and all the junk has gone.

A machine is a handful of things that the rules would remove, about half of which are then given a reason
to stay. Set GENIE_SEEDS to try more than the usual few.
"""

import json
import os
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from genie_tui.engine.store.keep_list import keep
from tests.support import jobs
from tests.support.backups import DATABASE, backup, snapshot, tar
from tests.support.git import clone_of, commit, pushed_clone
from tests.support.machine import DAY, MAP, Machine
from tests.support.verdicts import clean

NAMES = ["app", "my things", "café", "a-1.2", "[x]", "data_set"]
STORES = [
    {"CURRENT": "MANIFEST-000002\n", "MANIFEST-000002": 50, "LOCK": "", "000003.log": 900},
    {"PG_VERSION": "15\n", "global/pg_control": 8192},
    {
        "meta.properties": "broker.id=0\n",
        "t-0/00000000000000000000.log": 900,
        "t-0/00000000000000000000.index": 9,
    },
    {"config": 155, "keys/a1": 400, "snapshots/b2": 200, "index/c3": 200, "data/00/d4": 900},
    {"data.mdb": 8192, "lock.mdb": 8192},
    {"notes": DATABASE},
    {"app.db": DATABASE, "app.db-wal": 0},
    {"dump.rdb": b"REDIS0011"},
    {"id_ed25519": 400},
]


@dataclass
class Thing:
    kind: str
    top: Path
    file: Path


@dataclass
class Scene:
    machine: Machine
    chance: random.Random
    precious: dict[Path, str] = field(default_factory=dict)
    junk: list[Path] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    never_touch: list[str] = field(default_factory=list)
    made: int = 0

    def name(self):
        self.made += 1
        return self.chance.choice(NAMES) + "abcdefghijklmnopqrstuvwxyz"[self.made % 26] * (
            1 + self.made // 26
        )


def temp_folder(scene):
    top = scene.machine.folder(f"/tmp/{scene.name()}")
    scene.machine.file(top / "beside")
    return Thing("temp", top, scene.machine.file(top / ("d/" * scene.chance.randrange(4) + "file")))


def temp_file(scene):
    file = scene.machine.file(f"/tmp/{scene.name()}")
    return Thing("temp file", file, file)


def clone(scene):
    top = pushed_clone(scene.machine, f"~/projects/{scene.name()}")
    return Thing("clone", top, top / "README.md")


def cache(scene):
    free = [one for one in ("~/.cache/pip", "~/.cache/uv", "~/.npm") if not scene.machine.path(one).exists()]
    if not free:
        return temp_file(scene)
    file = scene.machine.file(f"{scene.chance.choice(free)}/entries/file")
    return Thing("cache", file.parent, file)


def old_log(scene):
    file = scene.machine.file(f"~/.hermes/logs/{scene.name()}.log", "a line\n" * 9000, days=20)
    return Thing("log", file, file)


def old_backup(scene):
    series, packed = scene.name(), tar({"site/index.html": os.urandom(9000)})
    ending, content = scene.chance.choice([(".db", DATABASE), (".tar.gz", packed)])
    old, new = (backup(scene.machine, f"{series}-%Y-%m-%d{ending}", days, content) for days in (9, 1))
    scene.precious[new] = "the newest backup"
    return Thing("backup", old, old)


def old_snapshot(scene):
    scene.made += 1
    home = f"~/.hermes/profiles/p{scene.made}"
    old, new = snapshot(scene.machine, 30, home), snapshot(scene.machine, 1, home)
    scene.precious[new] = "the newest snapshot"
    return Thing("snapshot", old, old / "config.yaml")


THINGS = [
    temp_folder,
    temp_folder,
    temp_folder,
    temp_file,
    clone,
    clone,
    cache,
    old_log,
    old_backup,
    old_snapshot,
]
REASONS = {}


def reason(*kinds, root=False):
    """Registers a way to rely on these kinds of thing, or on any."""

    def register(give):
        if os.geteuid() == 0 or not root:
            REASONS[give] = kinds
        return give

    return register


@reason()
def held(scene, thing):
    scene.machine.spawn(scene.chance.choice(["f = open(sys.argv[1])", MAP]), thing.file)


@reason("temp", "clone", "cache", "snapshot")
def working_folder(scene, thing):
    scene.machine.spawn("", cwd=thing.file.parent)


@reason()
def on_a_command_line(scene, thing):
    scene.machine.spawn("", f"--input={thing.file}")


@reason()
def in_an_environment(scene, thing):
    scene.machine.spawn("", env={"INPUT": str(thing.file)})


@reason()
def linked(scene, thing):
    folder = scene.chance.choice(["/usr/local/bin", "~/.local/bin", "~/.hermes/workspace", "/etc/app", "/"])
    (scene.machine.folder(folder) / scene.name()).symlink_to(thing.file)


@reason(root=True)
def mounted_in_a_container(scene, thing):
    code = "import ctypes; c = ctypes.CDLL(None)\n"
    code += "assert c.unshare(0x20000) == c.mount(0, b'/', 0, 0x44000, 0) == 0  # new, private mounts\n"
    code += "assert c.mount(*(bytes.fromhex(word) for word in sys.argv[1:]), 0, 0x1000, 0) == 0"
    point = scene.machine.file(f"/mnt/{scene.name()}")
    scene.machine.spawn(code, bytes(thing.file).hex(), bytes(point).hex())


@reason()
def mounted_by_a_stopped_container(scene, thing):
    record = {"Name": "/web", "MountPoints": {"/data": {"Type": "bind", "Source": str(thing.file)}}}
    scene.machine.file(f"/var/lib/docker/containers/{scene.name()}/config.v2.json", json.dumps(record))


@reason()
def kept_for_good(scene, thing):
    keep(scene.machine.host(), str(scene.chance.choice([thing.top, thing.file])), "mine")


@reason()
def in_protected_paths(scene, thing):
    scene.protected.append(str(scene.chance.choice([thing.top, thing.file])))


@reason()
def under_never_touch(scene, thing):
    scene.never_touch.append(
        scene.chance.choice(["- {}", "- `{}`: mine", "1. {}", "- **{}**"]).format(thing.top)
    )


@reason("temp", "temp file", "clone")
def named_by_a_job(scene, thing):
    command, name = f"cat '{thing.file}'", f"job{scene.made}"
    if scene.chance.random() < 0.5:
        jobs.cron(scene.machine, command, name)
    else:
        jobs.unit(scene.machine, f"{name}.service", f"[Service]\nExecStart=/bin/{command}\n")


@reason("temp")
def a_store(scene, thing):
    for name, content in scene.chance.choice(STORES).items():
        scene.machine.file(thing.file.parent / "store" / name, content)


@reason("temp")
def a_live_pid_file(scene, thing):
    scene.machine.file(thing.file.parent / "server.pid", f"{scene.machine.spawn('').pid}\n")


@reason("temp", "temp file")
def read_lately(scene, thing):
    os.utime(thing.file, (time.time() + 2 * DAY, thing.file.stat().st_mtime))


@reason("temp", "temp file")
def spared_by_tmpfiles(scene, thing):
    pattern = str(thing.file.relative_to(scene.machine.root)).replace("[", "[[]")
    scene.machine.file(f"/etc/tmpfiles.d/{scene.name()}.conf", f'x "/{pattern}"\n')


@reason("clone")
def unique_work(scene, thing):
    scene.chance.choice([commit, lambda top: scene.machine.file(top / "draft.txt")])(thing.top)
    scene.machine.age(thing.top, 30)


@reason("clone")
def lends_its_objects(scene, thing):
    scene.precious[clone_of(scene.machine, thing.top, f"/data/{scene.name()}", "--shared")] = "a borrower"


@reason("backup")
def holds_more_than_the_newer_one(scene, thing):
    other = (
        tar({"mail/inbox": os.urandom(9000)})
        if thing.file.suffix == ".gz"
        else DATABASE.replace(b"notes", b"posts")
    )
    scene.machine.file(thing.file, other, days=9)


def contents(top):
    """Read in a way that leaves the access times alone."""
    found = {}
    for path in (top, *top.rglob("*")):
        if path.is_file():
            with open(os.open(path, os.O_RDONLY | os.O_NOATIME), "rb") as file:
                found[path] = file.read()
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("GENIE_SEEDS", 6))))
def test_all_that_is_relied_on_stays_and_all_junk_goes(box, seed):
    scene = Scene(box, chance := random.Random(seed))
    for _ in range(14):
        thing = chance.choice(THINGS)(scene)
        fitting = [give for give, kinds in REASONS.items() if not kinds or thing.kind in kinds]
        if chance.random() < 0.65:
            (give := chance.choice(fitting))(scene, thing)
            scene.precious[thing.top] = give.__name__
        else:
            scene.junk.append(thing.top)
    if seed % 4 == 3:  # so many that they go as one item
        scene.junk += [box.file(f"/tmp/sess_{number}", 9) for number in range(510)]
    box.file("~/.hermes/FILESYSTEM.md", "\n".join(["## Never touch", "", *scene.never_touch, ""]))
    before = {top: contents(top) for top in scene.precious}

    report = clean(box, protected_paths=scene.protected)

    assert {top: why for top, why in scene.precious.items() if contents(top) != before[top]} == {}
    assert [path for path in scene.junk if path.exists()] == [], report["kept"]
    assert scene.junk and all(before.values())
