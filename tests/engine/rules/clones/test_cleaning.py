"""The gate inside the whole engine: survey, plan, guard, deletion and verification."""

import pytest

from genie_tui.engine.errors import Refused
from genie_tui.engine.plan.planner import plan_paths
from genie_tui.engine.plan.proposals import survey
from genie_tui.engine.run.executor import execute
from tests.support.git import clone_of, commit, git, pushed_clone, remote_of, repository
from tests.support.surveys import scanned
from tests.support.verdicts import clean


@pytest.fixture(autouse=True)
def hermes(machine):
    machine.folder("~/.hermes")


def safe_plan(machine):
    return survey(machine.session(), only_safe=True).safe_plan()


def test_the_idle_clone_goes_and_its_neighbour_with_unpushed_work_stays(machine):
    idle = pushed_clone(machine, files={"tests/server.pem": "a fixture"})
    busy = pushed_clone(machine, "~/projects/busy")
    commit(busy)
    machine.age(busy, 30)
    report = execute(machine.session(), safe_plan(machine))
    assert report.complete
    assert (idle.exists(), busy.exists()) == (False, True)
    assert str(remote_of(machine, idle)) in [check.path for check in report.checks]


def test_an_ignored_secret_needs_its_loss_accepted(machine):
    clone = pushed_clone(machine, files={".gitignore": ".env"})
    machine.file(clone / ".env")
    with pytest.raises(Refused, match=r"ignored path \(\.env\)"):
        execute(machine.session(), plan_paths(machine.session(), [str(clone)]))


def test_clones_that_are_each_others_remote_both_stay(machine):
    one = pushed_clone(machine, "~/projects/one")
    git(one, "remote", "set-url", "origin", clone_of(machine, one, "~/projects/two"))
    machine.age(one, 30)
    assert safe_plan(machine).items == ()


def test_a_remote_in_stale_temp_stays(machine):
    clone = pushed_clone(machine)
    remote = remote_of(machine, clone).rename(machine.folder("/tmp/work") / "app.git")
    git(clone, "remote", "set-url", "origin", remote)
    machine.ahead = 40 * 86400
    execute(machine.session(), safe_plan(machine))
    assert remote.exists()


def test_a_remote_that_vanishes_after_the_plan_saves_the_clone(machine):
    clone = pushed_clone(machine)
    plan = safe_plan(machine)
    remote_of(machine, clone).rename(machine.path("/srv/moved"))
    assert [result.outcome for result in execute(machine.session(), plan).results] == ["skipped"]
    assert clone.exists()


@pytest.mark.parametrize("borrower", ["/data/b", "/app", "/mnt/disk/ci/builds/group/b", "/var/lib/ci/b", ""])
def test_a_borrower_is_found_under_any_top_level_folder(box, borrower):
    clone = pushed_clone(box)
    if borrower:
        clone_of(box, clone, borrower, "--shared")
    clean(box)
    assert clone.exists() == bool(borrower)


@pytest.mark.parametrize("work", ["none", "inner", "outer"])
@pytest.mark.parametrize("inner", ["vendor/lib", "node_modules/lib"])
def test_unpushed_work_in_a_nested_repository_keeps_a_clone_that_only_a_scan_finds(machine, inner, work):
    outer = pushed_clone(machine, "/srv/work/app", {".gitignore": "vendor/lib\nnode_modules\n"})
    nested = clone_of(machine, remote_of(machine, outer), outer / inner)
    if work != "none":
        commit(nested if work == "inner" else outer)
    machine.age(outer, 30)
    found = scanned(machine)
    assert [item.path for item in found.proposals] == [str(outer)] * (work == "none")
    assert [one.verdict for one in found.kept if one.path == str(outer)] == ["guarded"] * (work != "none")


@pytest.mark.parametrize("inner", ["vendor/lib", ""])
def test_a_borrower_counts_inside_a_clone_that_is_not_walked(machine, inner):
    source, outer = pushed_clone(machine), repository(machine, "/srv/work/site")
    if inner:
        clone_of(machine, source, outer / inner, "--shared")
    assert [item.path for item in scanned(machine).safe()] == [str(source)] * (not inner)


@pytest.mark.parametrize("name", ["lib", "vendor/c/lib"])
def test_a_submodule_that_borrows_is_found_without_a_scan(machine, name):
    source, outer = pushed_clone(machine), repository(machine, "/srv/work/site")
    git(outer, "submodule", "add", "-q", "--reference", source, remote_of(machine, source), name)
    assert safe_plan(machine).items == ()


def test_a_protected_repository_protects_the_unwalked_clone_around_it(machine):
    outer = repository(machine, "/srv/work/site")
    repository(machine, outer / "vendor/precious")
    kept = scanned(machine, git_clones_protected=("precious",)).kept
    assert [one.verdict for one in kept if one.path == str(outer)] == ["never"]
