from threading import Event

import pytest

from genie_tui.engine.system.locks import locked
from genie_tui.engine.upkeep import litter, system
from genie_tui.engine.upkeep.routine import carry_out, examine
from tests.support.agent_home import skill

MEMORY = "~/.hermes/memories/MEMORY.md"
TWICE = "a\n§\nb\n§\na"


@pytest.fixture
def draft(machine):
    machine.file(MEMORY, TWICE)
    machine.file("~/.hermes/memories/USER.md", "x" * 1370)
    skill(machine, "pdf")
    return machine.file("~/.hermes/memories/.mem_ab12cd34.tmp", days=8)


def outcomes(results):
    return [(result["action"], result["outcome"]) for result in results]


def test_a_run_tidies_reports_and_is_on_record(machine, draft):
    source = machine.file("~/.hermes/skills/pdf/x.py")
    machine.age(machine.file("~/.hermes/skills/pdf/__pycache__/x.cpython-311.pyc").parent, 8)
    ran = machine.genie("--maintain", "--commit", "--archive-skill", "pdf")
    assert ran.code == 0
    assert "- [ ] **Urgent:** USER.md holds 1,370 of 1,375 characters" in ran.out
    assert "- Removed 2 items of litter" in ran.out
    assert "- Branch main, 0 uncommitted changes" in ran.out
    assert not draft.exists()
    assert machine.path(MEMORY).read_text() == "a\n§\nb"
    archived = machine.path("~/.hermes/skills/.archive/pdf")
    assert sorted(path.name for path in archived.iterdir()) == ["SKILL.md", source.name]
    [run] = machine.genie("--history", "--json").json["runs"]
    actions = ("delete", "delete", "archive-skill", "dedupe", "commit")
    assert outcomes(run["results"]) == [(action, "done") for action in actions]
    assert str(draft) in machine.genie("--history", "last").out.partition("Removed: 2 files")[2]

    before = machine.state()
    again = machine.genie("--maintain", "--commit", "--json").json
    assert (again["results"], again["homes"][0]["git"]["uncommitted"]) == ([], 0)
    assert machine.state() == before


@pytest.mark.parametrize("flag", ["--dry-run", "--read-only"])
def test_a_rehearsal_writes_nothing(machine, draft, flag):
    before = machine.state()
    report = machine.genie("--maintain", flag, "--json").json
    assert outcomes(report["results"]) == [("delete", "planned"), ("dedupe", "planned")]
    named = machine.genie("--maintain", flag, "--commit", "--archive-skill", "pdf")
    assert named.code == (3 if flag == "--read-only" else 0)
    assert machine.state() == before


def test_a_bad_name_an_unknown_key_or_another_run_changes_nothing(machine, draft):
    assert machine.genie("--maintain", "--archive-skill", "nope").code == 2
    with locked(str(machine.root)):
        assert machine.genie("--maintain").code == 3
    machine.configure(protected_path="~/.hermes")
    assert machine.genie("--maintain").code == 2
    assert (draft.exists(), machine.path(MEMORY).read_text()) == (True, TWICE)


def test_bytecode_goes_from_beside_some_that_has_no_source(machine):
    machine.file("~/.hermes/scripts/x.py")
    ours, lost = (machine.file(f"~/.hermes/scripts/__pycache__/{n}.cpython-311.pyc", days=8) for n in "xy")
    assert machine.genie("--maintain").code == 0
    assert (ours.exists(), lost.exists()) == (False, True)


def test_a_tools_cache_goes_unless_a_key_was_put_there(machine):
    files = [machine.file(f"~/.hermes/{name}") for name in ("a/.ruff_cache/data", "b/.ruff_cache/id_rsa")]
    machine.age("~/.hermes", 8)
    assert machine.genie("--maintain").code == 0
    assert [path.exists() for path in files] == [False, True]


def test_held_litter_stays_and_is_named(machine, draft):
    machine.hold(draft)
    ran = machine.genie("--maintain", "--json")
    assert (ran.code, [kept["path"] for kept in ran.json["kept"]]) == (0, [str(draft)])
    assert draft.exists()


def test_the_keep_list_holds_against_every_change(machine, draft):
    machine.configure(protected_paths=["~/.hermes/memories", "~/.hermes/skills/pdf/SKILL.md"])
    assert machine.genie("--maintain", "--archive-skill", "pdf").code == 3
    assert "is on the keep list" in machine.genie("--maintain").out
    assert (draft.exists(), machine.path(MEMORY).read_text()) == (True, TWICE)


def test_a_path_kept_after_the_approval_is_skipped(machine, draft):
    session = machine.session()
    upkeep = examine(session)
    machine.file("~/.hermes/FILESYSTEM.md", "```yaml\nnever_touch: memories\n```")
    assert {result.outcome for result in carry_out(session, upkeep).results} == {"skipped"}
    assert machine.path(MEMORY).read_text() == TWICE


def test_a_profile_that_rehearses_and_another_users_home_are_left_alone(machine, draft):
    machine.file("~/.hermes/profiles/b/config.yaml", "skills: {config: {genie: {dry_run: true}}}")
    for home in ("~/.hermes/profiles/b", "/home/ann/.hermes"):
        machine.file(f"{home}/memories/MEMORY.md", TWICE)
        machine.file(f"{home}/.jobs_ab12cd34.tmp", days=8)
    before = machine.state("~/.hermes/profiles") | machine.state("/home")
    assert machine.genie("--maintain", "--commit").code == 0
    assert machine.state("~/.hermes/profiles") | machine.state("/home") == before
    assert not draft.exists()


def test_one_failure_does_not_stop_the_rest_and_is_exit_1(machine, draft):
    machine.file("~/.hermes/memories/backups", "a file where the folder should be")
    ran = machine.genie("--maintain", "--commit", "--json")
    assert outcomes(ran.json["results"]) == [("delete", "done"), ("dedupe", "failed"), ("commit", "done")]
    assert (ran.code, machine.path(MEMORY).read_text()) == (1, TWICE)


def test_big_logs_are_named_with_or_without_a_home(machine, monkeypatch):
    for module in (litter, system):
        monkeypatch.setattr(module, "BIG_LOG", 10_000)
    syslog = machine.file("/var/log/syslog", 20_000)
    ran = machine.genie("--maintain")
    assert (ran.code, f"genie --trim {syslog}" in ran.out, "No Hermes home" in ran.out) == (0, True, True)
    own = machine.file("~/.hermes/logs/agent.log", 30_000)
    logs = machine.genie("--maintain", "--json").json["system"]["big_logs"]
    assert [log["path"] for log in logs] == [str(own), str(syslog)]


def test_a_stopped_run_begins_no_chore(machine, draft):
    session, stop = machine.session(), Event()
    upkeep = examine(session)
    stop.set()
    assert {result.outcome for result in carry_out(session, upkeep, stop).results} == {"skipped"}
    assert machine.path(MEMORY).read_text() == TWICE


def test_memory_that_lies_off_this_machine_is_not_rewritten(machine):
    outside = machine.root.parent / "MEMORY.md"
    outside.write_text(TWICE)
    (machine.folder("~/.hermes/memories") / "MEMORY.md").symlink_to(outside)
    assert "it is outside" in examine(machine.session()).held_back[0]
