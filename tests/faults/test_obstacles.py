"""What a deletion can run into on a real machine."""

import os
import re
import subprocess

import pytest

from genie_tui.engine.store.history import read_run
from tests.support.launch import launch
from tests.support.mess import ODD_NAMES, deep, junk

NOBODY = 65534


@pytest.mark.root
@pytest.mark.parametrize(("attribute", "locked"), [("+i", "0001"), ("+a", "0001"), ("+i", "sub")])
def test_an_immutable_entry_refuses_the_call_before_any_change(machine, attribute, locked):
    machine.mount("/srv", "ext4")
    top, other = junk(machine), machine.file("/srv/other")
    junk(machine, top / "sub", 1)
    subprocess.run(["chattr", attribute, top / locked], check=True)
    before = machine.state("/srv")
    ran = machine.genie("--remove", top, "--remove", other, "--yes", "--json")
    assert (ran.code, machine.state("/srv")) == (3, before)
    assert f"chattr -{attribute[1]}" in ran.json["error"]


@pytest.mark.root
def test_a_read_only_volume_is_refused_and_a_read_only_home_is_no_obstacle(machine):
    home = machine.mount("/root")
    top, elsewhere = junk(machine, "~/junk"), junk(machine)
    subprocess.run(["mount", "-o", "remount,ro", home], check=True)
    refused = machine.genie("--remove", top, "--yes")
    assert refused.code == 3 and "read-only" in refused.err
    ran = machine.genie("--remove", elsewhere, "--yes")
    assert ran.code == 0 and "could not take the manifest" in ran.err
    assert len(read_run(machine.host(), "last").files) == 3


@pytest.mark.root
@pytest.mark.parametrize("target", ["/srv/junk", "/srv/junk/a b", "/data/source", "/data"])
def test_a_bind_mount_and_its_source_are_refused(machine, target):
    source = junk(machine, "/data/source")
    junk(machine)
    machine.bind(source, "/srv/junk/a b")
    before = machine.state()
    assert machine.genie("--remove", machine.path(target), "--yes").code == 3
    assert machine.state() == before


@pytest.mark.root
def test_a_user_who_is_not_root(machine):
    cache, own = junk(machine, "~/.cache/pip/read-only"), junk(machine, "~/own/read-only")
    shut, roots = junk(machine, "~/shut/inner"), junk(machine, "/srv/roots")
    machine.configure(min_usage_percent=0)
    subprocess.run(["chown", "-R", str(NOBODY), machine.home], check=True)
    cache.chmod(0o555), own.chmod(0o555), shut.chmod(0)

    assert launch(machine, "--clean", user=NOBODY).code == 0
    assert not cache.exists()
    assert os.stat(read_run(machine.host(), "last").manifest).st_uid == NOBODY
    for target in (shut.parent, roots, own.parent):
        ran = launch(machine, "--remove", target, "--yes", user=NOBODY)
        assert ran.code in (1, 3) and re.search("Permission denied|may not change", ran.out + ran.err)
    assert [len(os.listdir(folder)) for folder in (own, shut, roots)] == [3, 3, 3]


def test_5000_levels_with_64_descriptors(machine):
    top = machine.folder("/srv/deep")
    deep(top, 5000, every=500)
    try:
        ran = launch(machine, "--remove", top, "--yes", descriptors=64)
        assert (ran.code, top.exists()) == (0, False), ran
    finally:
        subprocess.run(["rm", "-rf", top], check=True)  # pytest's own tidying would overflow the stack
    assert len(read_run(machine.host(), "last").files) == 10


def test_any_name_goes_through_removal_manifest_history_and_json(machine):
    files = [machine.file(f"/srv/{name}/{name}") for name in ODD_NAMES]
    ran = machine.genie(*(f"--remove={file.parent}" for file in files), "--yes", "--json")
    assert ran.code == 0, ran.err
    assert {result["path"] for result in ran.json["results"]} == {str(file.parent) for file in files}
    assert os.listdir(machine.path("/srv")) == []
    listed = machine.genie("--history", "last", "--json").json
    assert {file["path"] for file in listed["files"]} == set(map(str, files))
    text = machine.genie("--history", "last").out
    assert all(line.isprintable() for line in text.split("\n"))
    shown = text.partition("Removed: ")[2].splitlines()[1:]
    assert len({line.partition("UTC")[2] for line in shown}) == len(files)
