"""The `retention` setting, applied by `--clean`."""

import gzip
import json
import os
import sqlite3
import subprocess

import pytest

from genie_tui.engine import execute
from genie_tui.engine.plan.thinning import plan_thinning
from tests.support.jobs import cron


def feeds(machine, folder="/srv/shop/exports"):
    return [
        machine.file(f"{folder}/feed-{age}.xml", f"<feed>{age}</feed>\n" * 900, age) for age in range(1, 10)
    ]


def clean(machine, *entries, flags=()):
    """At any usage: the threshold is out of reach."""
    rows = [{**entry, "path": entry["path"].replace("/", f"{machine.root}/", 1)} for entry in entries]
    text = "min_usage_percent: 100\nretention:\n" + "".join(f"  - {json.dumps(row)}\n" for row in rows)
    machine.file("~/.config/genie/config.yaml", text)
    return machine.genie("--clean", "--json", *flags)


def ages(files):
    return [age for age, file in enumerate(files, 1) if file.exists()]


@pytest.mark.parametrize(
    ("limits", "staying"),
    [
        ({"keep_newest": 3}, [1, 2, 3]),
        ({"older_than_days": 4.5}, [1, 2, 3, 4]),
        ({"keep_newest": 2, "older_than_days": 6.5}, [1, 2, 3, 4, 5, 6]),
        ({"keep_newest": 8, "older_than_days": 1.5}, [1, 2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_files_past_the_limits_go_and_others_stay(machine, limits, staying):
    files, other = feeds(machine), machine.file("/srv/shop/exports/prices.csv", days=99)
    entry = {"path": "/srv/shop/exports", "match": "feed-*.xml", **limits}
    assert (clean(machine, entry, flags=["--dry-run"]).code, len(ages(files))) == (0, 9)
    ran = clean(machine, entry)
    assert (ran.code, ran.json["status"], ages(files), other.exists()) == (0, "ok", staying, True)
    assert len(machine.genie("--history", "last", "--json").json["files"]) == 9 - len(staying)
    assert clean(machine, entry).json["results"] == []


def test_the_judge_still_decides(machine):
    files = feeds(machine)
    key = machine.file("/srv/shop/exports/signing.key", days=99)
    machine.hold(files[-1])
    ran = clean(machine, {"path": "/srv/shop/exports", "older_than_days": 2.5})
    assert (ages(files), key.exists()) == ([1, 2, 9], True)
    assert sum("Retention leaves 1 file" in warning for warning in ran.json["warnings"]) == 2


def dumps(machine, folder, name, days):
    paths = []
    for day in days:
        path = machine.folder(folder) / f"{name}-2020-01-{day:02}.sqlite"
        with sqlite3.connect(path) as database:
            database.execute(f"create table {name}(id)")
        database.close()
        os.utime(path, (1577836800 + (day - 1) * 86400,) * 2)
        paths.append(path)
    return paths


def test_a_backup_series_keeps_what_the_entry_says_and_never_loses_its_last(machine):
    machine.folder("~/.hermes")
    shop, blog = (
        dumps(machine, "/root/backups", "shop", range(10, 16)),
        dumps(machine, "/root/backups", "blog", [1]),
    )
    machine.ahead = 3600
    assert clean(machine, {"path": "/root/backups", "keep_newest": 3}).code == 0
    assert (ages(shop), ages(blog)) == ([4, 5, 6], [1])
    assert clean(machine, {"path": "/root/backups", "older_than_days": 1}).code == 0
    assert (ages(shop), ages(blog)) == ([6], [1])


def test_compressing_loses_nothing(machine):
    files = feeds(machine)
    last = files[-1].read_bytes()
    entry = {"path": "/srv/shop/exports", "older_than_days": 7.5, "then": "compress"}
    assert (clean(machine, entry).code, ages(files)) == (0, [1, 2, 3, 4, 5, 6, 7])
    assert gzip.decompress(files[-1].with_suffix(".xml.gz").read_bytes()) == last
    assert clean(machine, entry).json["results"] == []


@pytest.mark.root
@pytest.mark.parametrize("packed", [False, True])
def test_an_offload_can_be_restored(machine, packed):
    files, cold = feeds(machine), machine.mount("/mnt/cold", "ext4", "32M")
    before = [file.read_bytes() for file in files]
    entry = {
        "path": "/srv/shop/exports",
        "keep_newest": 2,
        "then": "offload",
        "to": str(cold),
        "compress": packed,
    }
    (result,) = clean(machine, entry).json["results"]
    assert (result["outcome"], ages(files)) == ("done", [1, 2])
    subprocess.run(["bash", "-c", result["note"]], check=True)
    assert [file.read_bytes() for file in files] == before


def test_an_entry_that_matches_nothing_is_a_warning(machine):
    feeds(machine)
    ran = clean(machine, {"path": "/srv/shop/exports", "match": "*.json", "keep_newest": 1})
    assert ran.code == 0 and "matches *.json" in ran.json["warnings"][0]


@pytest.mark.parametrize(
    "entry",
    [
        {"path": "/srv/shop/exports"},
        {"path": "/srv/shop/exports", "keep_newest": 0},
        {"path": "exports", "keep_newest": 1},
        {"path": "/srv", "keep_newest": 1},
        {"path": "/root", "keep_newest": 1},
        {"path": "/etc/nginx", "keep_newest": 1},
        {"path": "/var/lib", "keep_newest": 1},
        {"path": "/srv/shop/exports", "keep_newest": 1, "then": "offload", "to": "~/cold"},
        {"path": "/srv/shop/exports", "keep_newest": 1, "then": "offload", "to": "~/not-mounted"},
    ],
)
def test_a_bad_entry_is_refused_with_its_line_and_nothing_goes(machine, entry):
    files, _ = feeds(machine), machine.folder("~/cold")
    ran = clean(machine, {"path": "/srv/shop/exports", "keep_newest": 1}, entry)
    assert (ran.code, len(ages(files))) == (2, 9)
    assert "config.yaml, line 4" in ran.json["error"]


@pytest.mark.parametrize(("content", "days"), [("", 0.1), ("<feed/>", -300)], ids=["empty", "future"])
def test_what_a_full_disk_or_a_wrong_clock_left_pushes_out_no_good_file(machine, content, days):
    files = feeds(machine)
    for name in "ab":
        machine.file(f"/srv/shop/exports/feed-{name}.xml", content, days)
    clean(machine, {"path": "/srv/shop/exports", "keep_newest": 2})
    assert ages(files) == [1, 2]


@pytest.mark.parametrize(
    ("folder", "narrower"),
    [
        ("/srv/shop/legal", {"path": "/srv/shop/legal"}),
        ("/srv/shop", {"path": "/srv/shop", "match": "feed-*"}),
    ],
)
def test_the_narrower_of_two_entries_decides(machine, folder, narrower):
    files, other = feeds(machine, folder), machine.file("/srv/shop/prices.csv", days=3)
    clean(machine, {"path": "/srv/shop", "older_than_days": 1.5}, {**narrower, "older_than_days": 4.5})
    assert (ages(files), other.exists()) == ([1, 2, 3, 4], False)


@pytest.mark.parametrize("name", ["2020-01-0{day}/{part}.csv", "site-2020-01-0{day}.tar.gz.00{part}"])
def test_the_newest_set_stays_whole(machine, name):
    old, new = (
        [machine.file(f"/srv/out/{name.format(day=day, part=part)}", "x", 9 - day) for part in (1, 2, 3)]
        for day in (1, 2)
    )
    clean(machine, {"path": "/srv/out", "keep_newest": 1})
    assert all(path.exists() for path in new) and not any(path.exists() for path in old)


def test_each_series_of_backups_keeps_its_own_newest(machine):
    shop, crm = dumps(machine, "~/backups", "shop", [1, 2, 3]), dumps(machine, "~/backups", "crm", [4, 5, 6])
    clean(machine, {"path": str(machine.path("~/backups")).removeprefix(str(machine.root)), "keep_newest": 2})
    assert ages(shop) == ages(crm) == [2, 3]


def test_the_script_that_fills_the_folder_stays(machine):
    files, script = feeds(machine), machine.file("/srv/shop/exports/export.sh", "#!/bin/sh\n", days=99)
    cron(machine, "/srv/shop/exports/export.sh /srv/shop/exports")
    clean(machine, {"path": "/srv/shop/exports", "older_than_days": 2.5})
    assert (ages(files), script.exists()) == ([1, 2], True)


def test_the_older_files_stay_if_the_newest_has_gone_since_the_plan(machine):
    newest, *older = feeds(machine)
    plan, _ = plan_thinning(machine.session(), str(newest.parent), keep_newest=1)
    newest.unlink()
    assert [result.outcome for result in execute(machine.session(), plan).results] == ["skipped"]
    assert all(path.exists() for path in older)


@pytest.mark.parametrize("keep", ["{tax 2020,wills}", "tax\\ 2020", "tax {2019..2021}", "*/*.pdf"])
def test_a_keep_holds_as_a_shell_or_a_camera_spells_it(machine, keep):
    kept, other = (machine.file(f"/srv/in/{name}", days=9) for name in ("tax 2020/SCAN.PDF", "spam/a.txt"))
    top = str(machine.path("/srv/in"))
    settings = {"protected_paths": [f"{top}/{keep}"], "retention": [{"path": top, "older_than_days": 1}]}
    machine.file("~/.config/genie/config.yaml", json.dumps(settings))
    machine.genie("--clean")
    assert (kept.exists(), other.exists()) == (True, False)


@pytest.mark.root
def test_a_file_that_is_due_for_both_is_offloaded_and_not_deleted(machine):
    machine.mount("/mnt/cold", "ext4")
    files, entry = feeds(machine), {"path": "/srv/shop/exports", "older_than_days": 2.5}
    ran = clean(machine, entry, {**entry, "then": "offload", "to": str(machine.path("/mnt/cold"))})
    assert ([one["action"] for one in ran.json["results"]], ages(files)) == (["offload"], [1, 2])
