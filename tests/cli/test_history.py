import os

from tests.support.mess import junk


def test_no_runs(machine):
    assert machine.genie("--history").out == "No run is on record.\n"
    assert machine.genie("--history", "--json").json["runs"] == []


def test_runs_come_newest_first_and_one_lists_its_files(machine):
    file = machine.file("/srv/file", 5000)
    os.utime(file, (86400, 86400))
    machine.genie("--remove", junk(machine), "--yes"), machine.genie("--remove", file, "--yes")
    runs = machine.genie("--history", "--json").json["runs"]
    assert [os.path.basename(run["results"][0]["path"]) for run in runs] == ["file", "junk"]
    assert machine.genie("--history", runs[0]["id"], "--json").json["files"] == [
        {"path": str(file), "bytes": 8192, "apparent_bytes": 5000, "mtime": "1970-01-02T00:00:00+00:00"}
    ]


def test_a_damaged_manifest_is_a_warning(machine):
    machine.file("~/.local/state/genie/manifests/1.jsonl", "{")
    ran = machine.genie("--history")
    assert ran.code == 0 and "line 1 is damaged" in ran.err
