import os

import pytest

from genie_tui.engine.scan.ncdu_export import Export
from genie_tui.engine.scan.ncdu_import import load_export
from genie_tui.engine.scan.questions import find, find_listed, owners
from genie_tui.engine.scan.scanner import Scan
from tests.support.machine import MIB
from tests.support.scans import du, scanned


def test_find_ranks_files_and_whole_folders_also_in_an_export(machine):
    small, big = machine.file("/data/a/.x.xml", 100), machine.file("/data/b/c/feed.xml", 2 * MIB)
    folder = machine.file("/data/old.xml/inside", MIB).parent
    machine.file("/data/b/feed.XML.gz", 3 * MIB)
    top = str(machine.path("/data"))
    export = machine.file("/tmp/scan.json", b"".join(Export(top, 0).pieces()))
    for found in (find(machine.host(), top, "*.xml"), find_listed(load_export(str(export)), top, "*.xml")):
        assert [(one.path, one.entry.bytes) for one in found] == [
            (str(p), du(p)) for p in (big, folder, small)
        ]


@pytest.mark.parametrize("glob", ["cache", "ca*/", "a/cache", "./cache", "*/a/cach?", "TOP/a/cache"])
def test_what_is_excluded_is_not_counted_listed_or_exported(machine, glob):
    machine.file("/data/a/kept", MIB)
    top, before = str(machine.path("/data")), du(machine.path("/data"))
    machine.file("/data/a/cache/big", MIB)
    exclude = [glob.replace("TOP", top)]
    with Scan(machine.host(), top, exclude=exclude) as scan:
        assert scan.wait().root.bytes == before
        assert [entry.name for entry in scan.entries(top + "/a")] == ["kept"]
    export = machine.file("/tmp/scan.json", b"".join(Export(top, 0, exclude=exclude).pieces()))
    assert load_export(str(export)).tree.root.bytes == before


def test_many_matches_of_one_glob_do_not_hide_another_sign(machine):
    for number in range(250):
        machine.file(f"/data/{number:06}.sst", b"")
    marker = machine.file("/data/CURRENT", b"")
    with Scan(machine.host(), str(marker.parent), telling=["CURRENT", "*.sst"]) as scan:
        signs = scan.wait().signs()
    assert len(signs) == 201
    assert str(marker) in signs


def test_the_folders_that_hold_a_sign_or_are_one(machine):
    machine.file("/data/repo/.git/big", MIB)
    machine.file("/data/small/.git/file", 1)
    machine.file("/data/plain/big", MIB)
    top = str(machine.path("/data"))
    with Scan(machine.host(), top, telling=[".git"]) as scan:
        assert dict(scan.wait().signed_folders(top, MIB)).keys() == {f"{top}/repo", f"{top}/repo/.git"}
        scan.rescan(f"{top}/repo")
        assert scan.wait().signed_folders(f"{top}/repo") == [
            (f"{top}/repo/.git", scan.tree.find(f"{top}/repo/.git"))
        ]


@pytest.mark.root
def test_the_owners_shares_sum_to_the_total(machine):
    theirs = machine.file("/data/a/theirs", 2 * MIB)
    os.chown(theirs, 1234, 1234)
    os.link(theirs, machine.path("/data/again"))
    machine.file("/data/mine", MIB)
    shares = owners(machine.host(), str(machine.path("/data")))
    assert shares == [(1234, 2 * MIB, 2), (0, du(machine.path("/data")) - 2 * MIB, 2)]


def test_the_fullest_folder_counts_only_its_own_names(machine):
    for number in range(5):
        machine.file(f"/data/a/b/{number}", b"")
    tree = scanned(machine, "/data").tree
    assert tree.crowded(most=2) == [(tree.path + "/a/b", 5), (tree.path, 1)]
