import json
import os
import zlib

import pytest

from genie_tui.engine.errors import GenieError
from genie_tui.engine.scan.tree import Node, Tree
from genie_tui.engine.store.summaries import load_summaries, save_summary
from tests.support.machine import MIB
from tests.support.scans import saved_files


def tree(path="/data", pending=0):
    return Tree(path, Node(None, "", 8, pending=pending))


@pytest.mark.parametrize(("mode", "pending"), [({"read_only": True}, 0), ({"dry_run": True}, 0), ({}, 1)])
def test_nothing_is_written_read_only_or_for_an_unfinished_scan(machine, mode, pending):
    before = machine.state()
    save_summary(machine.session(**mode), tree(pending=pending))
    assert machine.state() == before


@pytest.mark.root
def test_nothing_is_written_where_room_is_short(machine):
    machine.mount("/root")
    save_summary(machine.session(), tree())
    assert not os.listdir(machine.home)


def test_a_state_folder_that_cannot_be_made_is_no_error(machine):
    machine.file("~/.local/state")
    save_summary(machine.session(), tree())
    assert load_summaries(machine.host(), ["/data"]) == []


def test_summaries_are_bounded_in_number_and_size(machine):
    session, huge = machine.session(), tree()
    for number in range(14):
        save_summary(session, tree(f"/data{number}"))
    for number in range(12_000):
        Node(huge.root, os.urandom(100).hex(), number)
    save_summary(session, huge)
    assert len(saved_files(machine)) == 12
    assert all(file.stat().st_size <= MIB // 2 for file in saved_files(machine))
    assert load_summaries(session.host, ["/data"])[0].folder_floor > 0


@pytest.mark.parametrize(
    "change",
    [{"version": 3}, {"sizes": {"/data": "8"}}, {"sizes": []}, {"time": None}, {"unreadable": 3}, {"x": 1}],
)
def test_a_summary_of_another_shape_is_refused(machine, change):
    save_summary(machine.session(), tree())
    (file,) = saved_files(machine)
    fields = json.loads(zlib.decompress(file.read_bytes()))
    file.write_bytes(zlib.compress(json.dumps(fields | change).encode()))
    with pytest.raises(GenieError, match="is damaged"):
        load_summaries(machine.host(), ["/data"])
