"""Roots, backups found elsewhere, the freshness gate and the one-backup report."""

import pytest

from genie_tui.engine.rules.backups.places import backup_roots
from tests.support.backups import DATABASE, Rulings, backup, snapshot


def series(machine, folder):
    return [backup(machine, f"{folder}/app-%Y%m%d.db", days) for days in (9, 2)]


def test_every_root_is_thinned_on_its_own(box):
    roots = ["~/backup", "~/backups", "~/.hermes/profiles/a/backups", "~/.hermes/migrations/m/backups"]
    old = {series(box, root)[0] for root in roots}
    assert Rulings(box).auto == old
    assert set(backup_roots(box.host(), box.session().settings)) == {str(box.path(root)) for root in roots}


def test_default_roots_ask_on_a_box_without_hermes(machine):
    old, _ = series(machine, "~/backups")
    assert Rulings(machine)[old].verdict == "owner"
    assert Rulings(machine, backup_paths=(str(old.parent),)).auto == {old}


def test_another_users_home_asks(box):
    old, _ = series(box, "/home/ana/.hermes/backups")
    assert Rulings(box)[old].verdict == "owner"


def test_backups_found_elsewhere_ask(box):
    old, new = series(box, "/srv/app/backups")
    rulings = Rulings(box, found=[old.parent])
    assert (rulings[old].verdict, rulings[old].proposed, rulings[new].verdict) == ("owner", True, "guarded")


def test_a_source_folder_called_backup_gets_no_ruling(box):
    names = ["backup/__init__.py", "backup/2026-01-01-notes.md", "main.c.bak", "metrics-2026-01-01.db"]
    found = [box.file(f"/srv/src/{name}") for name in names]
    assert not Rulings(box, found=[*found, found[0].parent]).by_path


def test_a_servers_data_folder_is_not_claimed_whole(box):
    data = backup(box, "pg-%Y%m%d", 3, {"PG_VERSION": "15"})
    copy = backup(box, "base-%Y%m%d", 3, {"PG_VERSION": "15", "backup_label": "x"})
    rulings = Rulings(box)
    assert (rulings[data].whole, rulings[copy].whole) == (False, True)


@pytest.mark.parametrize(("ages", "stale"), [([], True), ([0.5], False), ([0.5, 1.2], True), ([-9], True)])
def test_the_freshness_gate(box, ages, stale):
    old = [series(box, "~/backups")[0], snapshot(box, 20)]
    snapshot(box, 1)
    box.folder("~/.hermes/logs/stamps")
    for number, days in enumerate(ages):
        box.file(f"~/.hermes/logs/stamps/{number}.ok", days=days)
    rulings = Rulings(box)
    assert {rulings[path].verdict for path in old} == {"guarded" if stale else "auto"}
    assert rulings.notes.startswith(f"Backup freshness: {'STALE' if stale else 'ok'}")


def test_one_survivor_is_no_breach(box):
    series(box, "~/backups")
    (line,) = Rulings(box).notes.splitlines()
    assert line.startswith("Backup freshness: not tracked")


def test_extra_survivors_are_reported_and_proposed_as_guarded(box):
    extra, one, rollback = backup(box, "a-%Y%m%d.db", 5), backup(box, "b-%Y%m%d.db", 2), snapshot(box, 40)
    live_copy = box.file("~/backups/chronicle.db", DATABASE, days=90)
    rulings = Rulings(box)
    assert all(str(path) in rulings.notes for path in (extra, one, rollback))
    assert {rulings[path].verdict for path in (extra, one, rollback, live_copy)} == {"guarded"}
    assert [path for path, ruling in rulings.by_path.items() if ruling.proposed] == [str(extra)]


def test_a_partial_retry_is_not_the_one_to_keep(box):
    full = backup(box, "%Y%m%d", 5, {"styx.db": DATABASE, "notes": "x"})
    partial = backup(box, "%Y%m%d", 2, {"notes": "x"})
    rulings = Rulings(box)
    assert (rulings[full].proposed, rulings[partial].proposed) == (False, True)
