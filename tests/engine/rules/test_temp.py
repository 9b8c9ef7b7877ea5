import os
import socket

import pytest

from genie_tui.engine import survey
from genie_tui.engine.rules.registry import RULES
from tests.support.backups import DATABASE
from tests.support.git import commit, pushed_clone
from tests.support.machine import DAY
from tests.support.verdicts import clean, why_kept


def left(machine):
    return sorted(os.listdir(machine.path("/tmp")))


def test_stale_entries_go_and_var_tmp_waits_for_its_owner(machine):
    for name in ("/tmp/file", "/tmp/build/a/out.log", "/tmp/.hidden", "/tmp/caf\udce9\n", "/var/tmp/old"):
        machine.file(name)
    machine.path("/tmp/link").symlink_to(machine.path("/var/tmp/old"))
    clean(machine)
    assert left(machine) == []
    assert [(item.path, item.verdict) for item in survey(machine.session()).proposals] == [
        (str(machine.path("/var/tmp/old")), "owner")
    ]


def test_one_young_file_keeps_all_of_an_entry(machine):
    machine.file("/tmp/job/old"), machine.file("/tmp/job/a/b/young", days=-1.5)
    os.utime(machine.path("/tmp/job"))
    assert "changed" in why_kept(clean(machine), machine.path("/tmp/job"))
    assert machine.path("/tmp/job/old").exists()


def test_a_young_ctime_deep_inside_keeps_an_entry(machine):
    file = machine.file("/tmp/job/a/file")
    machine.age("/tmp/job", 90)
    limit = max(path.stat().st_ctime for path in (file, *file.parents[:2])) + 0.001
    while file.stat().st_ctime <= limit:
        file.chmod(0o600)
    machine.now = lambda: limit + DAY
    assert "changed" in why_kept(clean(machine), file.parents[1]) and file.exists()


def test_files_unpacked_just_now_are_young_whatever_their_mtime(machine):
    machine.file("/tmp/file", days=90), machine.file("/tmp/unpacked/file")
    machine.age("/tmp/unpacked", 90)
    clean(machine, days_later=0)
    assert left(machine) == ["file", "unpacked"]


@pytest.mark.parametrize(("hours", "stays"), [(0, True), (49, True), (47, False)])
def test_the_age_is_a_setting(machine, hours, stays):
    file = machine.file("/tmp/file")
    clean(machine, tmp_stale_hours=hours)
    assert file.exists() == stays


def test_live_names_sockets_and_pipes_stay(machine, monkeypatch):
    names = ["systemd-private-a", ".X11-unix", "tmux-0", "ssh-AbC", "hermes-results", "agent-browser-1"]
    for name in names:
        machine.file(f"/tmp/{name}/file")
    monkeypatch.chdir(machine.folder("/tmp/app"))
    for name in ("inner", "../socket"):
        with socket.socket(socket.AF_UNIX) as closed:
            closed.bind(name)
    monkeypatch.chdir("/")
    os.mkfifo(machine.path("/tmp/pipe"))
    clean(machine)
    assert left(machine) == sorted([*names, "app", "socket", "pipe"])


def test_databases_keys_and_backups_stay_at_any_depth(machine):
    files = {"a.db": DATABASE, "store": DATABASE, "id_rsa": 9, ".env": 9, "shop-backup-2024-03-01.sql.gz": 9}
    paths = [machine.file(f"/tmp/{name}", content) for name, content in files.items()]
    paths += [machine.file(f"/tmp/{at}/deep/{name}", files[name]) for at, name in enumerate(files)]
    clean(machine)
    assert [path for path in paths if not path.exists()] == []


@pytest.mark.parametrize("name", ["/tmp/app", "/tmp/job/app"])
def test_a_clone_goes_only_once_its_work_is_pushed(machine, name):
    pushed, ahead = pushed_clone(machine, name), pushed_clone(machine, name.replace("/tmp/", "/tmp/2") + "2")
    commit(ahead)
    report = clean(machine, days_later=6)
    assert ahead.exists() and not pushed.exists()
    assert any(check["check"] == "survivor" for check in report["checks"])


@pytest.mark.parametrize("root", ["/tmp", "/tmp/safe", "/tmp/safe/copies"])
def test_a_backup_root_in_tmp_stays_even_if_retention_fails(machine, monkeypatch, root):
    file = machine.file("/tmp/safe/copies/photos/a.jpg")
    monkeypatch.setitem(RULES, "backups", lambda view: 1 / 0)
    stale = machine.file("~/.cache/pip/wheel")
    machine.ahead = 2 * DAY
    machine.configure(min_usage_percent=0, tmp_stale_hours=24, backup_paths=[str(machine.path(root))])
    ran = machine.genie("--clean", "--json")
    assert (ran.code, ran.json["status"]) == (1, "partial")
    assert file.exists() and not stale.exists()


def test_a_clone_stays_when_the_gate_has_not_passed_it(machine, monkeypatch):
    busy, nested = pushed_clone(machine, "/tmp/busy", days=0), pushed_clone(machine, "/tmp/job/app", days=0)
    clean(machine)
    assert busy.exists() and nested.exists()
    monkeypatch.setitem(RULES, "clones", lambda view: ())
    clean(machine, days_later=9)
    assert busy.exists() and nested.exists()


def test_an_agents_home_in_tmp_stays(machine):
    machine.environ["HERMES_HOME"] = str(machine.file("/tmp/run/agent/SOUL.md").parent)
    clean(machine)
    assert machine.path("/tmp/run/agent/SOUL.md").exists()
