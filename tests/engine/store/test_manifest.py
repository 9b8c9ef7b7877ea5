import os
from pathlib import Path

import pytest

from genie_tui.engine.store import folder as folders
from genie_tui.engine.store import manifest as manifests
from genie_tui.engine.store.history import list_runs, read_run
from genie_tui.engine.store.manifest import Manifest, manifest_files
from genie_tui.engine.system.mounts import Mount, Mounts
from tests.support.launch import eventually
from tests.support.machine import DAY, Machine

HOME = "~/.local/state/genie/manifests"


def start(machine, action="delete", **options):
    return Manifest(machine.host(), [{"path": "/srv/junk", "action": action}], **options)


def list_many(manifest, batch):
    info = os.stat("/")
    manifest.removing(f"/srv/junk/{batch}", [(f"{number:0100}", info) for number in range(100)])


def spare(machine, top):
    machine.folder(f"{top}/.genie-{os.geteuid()}").chmod(0o700)
    return machine.folder(f"{top}/.genie-{os.geteuid()}/manifests")


def test_each_record_is_on_disk_at_once_and_private(machine):
    manifest = start(machine)
    manifest.begin("/srv/junk")
    assert Path(manifest.path).read_text() == manifest.text
    assert [os.stat(path).st_mode & 0o077 for path in (manifest.path, machine.host().state_dir)] == [0, 0]
    manifest.close()


@pytest.mark.root
def test_it_moves_to_another_disk_then_run_then_memory_and_comes_home(machine):
    box = Machine(machine.mount("/box", size="1M"))
    home, run = (machine.mount(f"/box/{name}", size="1M") for name in ("root", "run"))
    disk = machine.mount("/box/data", "ext4", "4M")
    machine.fill("/box/filler")
    manifest = start(box)
    for batch, place in enumerate((home, disk, run)):
        assert Path(manifest.path).is_relative_to(place)
        assert manifest_files(box.host()) == [manifest.path]
        assert len(read_run(box.host(), "last").files) == 100 * batch
        machine.fill(place / "filler")
        list_many(manifest, batch)
    assert manifest.path is None
    (home / "filler").unlink()
    manifest.close()
    assert manifest_files(box.host()) == [manifest.path]
    assert Path(manifest.path).parent == box.path(HOME)
    assert Path(manifest.path).read_text() == manifest.text
    assert not list(box.root.rglob(".genie-*"))


@pytest.mark.root
def test_it_leaves_memory_as_soon_as_there_is_room(machine):
    box = Machine(machine.mount("/box", size="1M"))
    manifest = start(box)
    filler = machine.fill("/box/filler")
    list_many(manifest, 0)
    assert manifest.path is None and list_runs(box.host())[0].results
    filler.unlink()
    eventually(lambda: manifest.begin("/srv/junk") or manifest.path)
    assert Path(manifest.path).read_text() == manifest.text
    manifest.close()


def test_it_stays_out_of_what_is_about_to_go(machine):
    manifest = start(machine, avoid=[str(machine.path("~/.local")), str(machine.path("/run"))])
    assert Path(manifest.path).is_relative_to(machine.path("/tmp"))
    manifest.close()


def test_a_later_run_brings_others_home_and_the_longer_copy_wins(machine):
    away = spare(machine, "/run")
    for name, at_home, elsewhere in (("1", "long", "l"), ("2", "l", "long")):
        machine.file(f"{HOME}/{name}.jsonl", at_home), machine.file(away / f"{name}.jsonl", elsewhere)
    os.mkfifo(away / "0.jsonl")
    start(machine).close()
    assert [machine.path(f"{HOME}/{name}.jsonl").read_text() for name in "12"] == ["long", "long"]
    assert os.listdir(away) == ["0.jsonl"]


@pytest.mark.parametrize("trap", ["open to all", "link", pytest.param("not ours", marks=pytest.mark.root)])
def test_a_spare_folder_that_is_not_private_is_neither_read_nor_written(machine, trap):
    folder = machine.file(spare(machine, "/run") / "1.jsonl", "planted").parents[1]
    if trap == "link":
        folder.symlink_to(folder.rename(folder.with_name("elsewhere")))
    else:
        folder.chmod(0o777) if trap == "open to all" else os.chown(folder, 1, 1)
    machine.file("~/.local", "in the way")
    manifest = start(machine)
    manifest.close()
    assert Path(manifest.path).is_relative_to(machine.path("/tmp"))
    assert manifest_files(machine.host()) == [manifest.path]


@pytest.mark.root
def test_under_sudo_the_users_folders_stay_the_users(machine):
    os.chown(machine.home, 1000, 1000)
    start(machine).close()
    assert machine.path("~/.local/state").stat().st_uid == 1000


def test_old_runs_are_dropped_but_never_an_offload_or_this_one(machine, monkeypatch):
    monkeypatch.setattr(manifests, "_MOST_RUNS", 2)
    notes, runs = machine.file(f"{HOME}/0-notes.txt"), []
    for day, action in ((1, "offload"), (2, "delete"), (3, "delete"), (4, "delete"), (0, "delete")):
        machine.ahead = day * DAY
        runs.append(start(machine, action))
        runs[-1].close()
    assert [os.path.exists(run.path) for run in runs] == [True, False, True, True, True]
    assert notes.exists()


def test_two_runs_with_one_id_do_not_share_a_file(machine):
    machine.now = lambda: 1_800_000_000
    first, second = start(machine), start(machine)
    assert first.path != second.path
    first.close(), second.close()


def test_no_spare_folder_is_on_a_mount_that_may_hang(machine, monkeypatch):
    server = Mount(str(machine.path("/run")), "nfs4", "", "0:1", "/", False)
    monkeypatch.setattr(folders, "read_mounts", lambda: Mounts((server,)))
    assert not any(place.startswith(server.point) for place in folders.state_folders(machine.host()))
