import os

from genie_tui.engine.insight.databases.figures import list_databases
from genie_tui.engine.insight.databases.find import candidates, known_databases
from genie_tui.engine.scan.scanner import Scan
from tests.support import sqlite


def test_every_homes_databases_are_known_without_a_walk(machine):
    names = [
        "~/.hermes/state.db",
        "~/.hermes/cron/executions.db",
        "~/.hermes/commons/db/chronicle/chronicle.db",
        "~/.hermes/profiles/indigo/kanban.db",
        "/home/ada/.hermes/state.db",
        "/vellum/data/db/assistant.db",
    ]
    wanted = {str(machine.file(name)) for name in names}
    machine.file("~/.hermes/state-snapshots/20260101-000000/state.db")
    machine.file("~/.hermes/commons/db/chronicle.db.bak-20260101")
    machine.environ["VELLUM_WORKSPACE_DIR"] = str(machine.path("/vellum"))
    assert set(known_databases(machine.host())) == wanted


def test_a_linked_database_is_listed_once_under_the_name_that_has_the_wal(machine):
    real = machine.path("~/.hermes/profiles/indigo/state.db")
    sqlite.live_writer(machine, real)
    machine.path("~/.hermes/state.db").symlink_to(real)
    os.link(real, machine.path("~/.hermes/a-hard-link.db"))
    machine.path("~/.hermes/dangling.db").symlink_to("nowhere")
    assert known_databases(machine.host()) == [str(real)]


def test_a_scan_finds_databases_by_name_by_sidecar_and_by_size(machine):
    sqlite.rollback(machine.path("/data/small.sqlite"))
    sqlite.rollback(machine.path("/data/History"), rows=1500)
    sqlite.live_writer(machine, machine.path("/data/Cookies"))
    machine.file("/data/encrypted.db")
    machine.file("/data/video.bin", 2 << 20)
    with Scan(machine.host(), str(machine.path("/data"))) as scan:
        found = list_databases(machine.host(), candidates(scan.wait().found()))
    assert [os.path.basename(one.path) for one in found] == [
        "History",
        "Cookies",
        "small.sqlite",
        "encrypted.db",
    ]
