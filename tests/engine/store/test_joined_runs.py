import os

from genie_tui.engine.model import Result
from genie_tui.engine.store import joined_runs
from genie_tui.engine.store.history import list_runs
from genie_tui.engine.store.manifest import Manifest


def run(machine, path, **summary):
    manifest = Manifest(machine.host(), [{"path": path, "action": "delete"}])
    manifest.result(Result(path, "delete", "done"))
    manifest.close(**summary)
    return manifest.path


def test_two_runs_become_one_with_the_first_ones_measure(machine):
    first = run(machine, "/a", measured_bytes=7)
    assert joined_runs.join_runs(first, run(machine, "/b")) == first
    [joined] = list_runs(machine.host())
    assert [result.path for result in joined.results] == ["/a", "/b"]
    assert (joined.summary, joined.measured_bytes, joined.problem) == ("2 done", 7, "")


def test_both_stay_if_the_joined_one_cannot_be_written(machine):
    first, second = run(machine, "/a"), run(machine, "/b")
    os.mkdir(f"{first}.{os.getpid()}.draft")
    assert joined_runs.join_runs(first, second) == second
    assert len(list_runs(machine.host())) == 2
