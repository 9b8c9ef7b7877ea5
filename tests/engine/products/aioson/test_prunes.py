"""Against a stand-in that answers as aioson's source does."""

import json

import pytest

from tests.support.git import program
from tests.support.machine import MIB
from tests.support.tools import carry_out, offers, warning

DATABASE = "~/site/.aioson/runtime/aios.sqlite"
CAPTURES = ".aioson/context/browser/login"


def view(machine, **settings):
    return machine.view(found=[machine.path("~/site/.aioson")], **settings)


def stand_in(machine, **answers):
    cases = "\n".join(f"{pattern.replace('_', '*')}) {action} ;;" for pattern, action in answers.items())
    unknown = "*) echo 'Unknown command' >&2; exit 1 ;;"
    program(machine, "aioson", f'echo "$*" >>{machine.root}/calls\ncase "$*" in\n{cases}\n{unknown}\nesac')
    return machine.path("/calls")


def says(answer):
    return f"echo '{json.dumps(answer)}'"


def with_runtime(machine, size=4 * MIB, **changed):
    database = machine.file(DATABASE, size)
    tables = [{"table": "agent_events", "rows": 200, "bytes": MIB}]
    candidates = [{"table": "agent_events", "rows": 100}]
    return stand_in(
        machine,
        runtime_storage_=says({"database": {"reclaimableFreeBytes": MIB // 2}, "tables": tables}),
        runtime_dry_=says(
            {"dryRun": True, "dbPath": str(database), "candidates": candidates, "directRows": 100} | changed
        ),
        runtime_prune_=f"truncate -s 3M {database}",
    )


def with_captures(machine, path=CAPTURES, dry_run=True):
    orphan = machine.file(f"~/site/{CAPTURES}/login-step-1.png", MIB)
    machine.file(f"~/site/{CAPTURES}/login-step-2.png")
    entries = [{"path": path, "report": f"{CAPTURES}.json", "removed_files": 1}]
    rehearsal = {"dryRun": dry_run, "entries": entries, "total": {"files": 1, "bytes": MIB}}
    stand_in(machine, evidence_dry_=says(rehearsal), evidence_prune_=f"rm {orphan}")
    return machine.file(f"~/site/{CAPTURES}.json", '{"steps": []}')


def test_the_runtime_is_pruned_after_its_dry_run(machine):
    calls = with_runtime(machine)
    [ruling] = offers(view(machine))
    assert ruling.command.frees == MIB
    assert carry_out(machine, ruling) == (MIB, "ok", [])
    prune = "runtime:prune . --older-than=30 --output-older-than=14 --compact"
    assert calls.read_text().splitlines()[1:] == [f"{prune} --dry-run --json", prune]


def test_a_version_that_would_ignore_dry_run_is_never_asked_to_prune(machine):
    machine.file(DATABASE, 2 * MIB)
    calls = stand_in(machine, runtime_prune_="true")
    assert "Unknown command" in warning(view(machine))
    assert "prune" not in calls.read_text()


def test_aioson_is_not_started_on_its_database_in_a_dry_run(machine):
    calls = with_runtime(machine)
    machine.configure(dry_run=True)
    assert offers(view(machine)) == []
    assert not calls.exists()


@pytest.mark.root
def test_compacting_needs_room(machine):
    machine.mount("~/site", size="6M")
    with_runtime(machine)
    assert "by 1.0 MiB once 6.0 MiB is free" in warning(view(machine))


def test_orphaned_captures_go(machine):
    with_captures(machine)
    [ruling] = offers(view(machine))
    assert carry_out(machine, ruling) == (MIB, "ok", ["login-step-1.png"])


def test_a_damaged_report_makes_no_capture_an_orphan(machine):
    with_captures(machine).write_text('{"steps": [')
    assert "login.json is damaged" in warning(view(machine))


@pytest.mark.parametrize(
    ("build", "answer"),
    [
        (with_runtime, {"dryRun": False}),
        (with_runtime, {"dbPath": "/another/aios.sqlite"}),
        (with_captures, {"dry_run": False}),
        (with_captures, {"path": "src"}),
    ],
)
def test_a_preview_that_is_no_dry_run_or_reaches_elsewhere_is_not_trusted(machine, build, answer):
    build(machine, **answer)
    assert "does not understand" in warning(view(machine))


@pytest.mark.parametrize(
    ("build", "linked"), [(with_captures, "~/site/.aioson"), (with_runtime, "~/site/.aioson/runtime")]
)
def test_aioson_is_not_started_through_a_symlink(machine, build, linked):
    build(machine)
    machine.path(linked).symlink_to(machine.path(linked).rename(machine.path("/moved")))
    assert offers(view(machine)) == []
    assert not machine.path("/calls").exists()


def test_aioson_is_not_started_on_a_small_database_or_in_a_backup(machine):
    calls = with_runtime(machine, MIB // 2)
    assert offers(view(machine)) == []
    with_runtime(machine)
    assert offers(view(machine, backup_paths=(str(machine.path("~/site")),))) == []
    assert not calls.exists()
