import shutil

import pytest

from tests.support.git import commit, git, lfs_clone, remote_of
from tests.support.tools import carry_out, offers

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


def test_old_versions_go_and_the_checked_out_one_stays(machine):
    clone = lfs_clone(machine, versions=3)
    before = machine.state()
    [ruling] = offers(machine.context())
    assert machine.state() == before
    assert (ruling.command.argv[1:], ruling.command.frees) == (("lfs", "prune", "--verify-remote"), 8192)
    freed, result, names = carry_out(machine, ruling)
    assert (freed, result, len(names)) == (8192, "ok", 2)
    [left] = (clone / ".git/lfs/objects").glob("*/*/*")
    assert left.read_bytes() == (clone / "film.bin").read_bytes()


def test_it_is_offered_only_for_a_clean_pushed_clone_whose_remote_has_the_objects(machine):
    clone = lfs_clone(machine, versions=2)
    assert offers(machine.context(git_clones_protected=("media",))) == []
    (clone / "notes.txt").write_text("new")
    assert offers(machine.context()) == []
    commit(clone)
    assert offers(machine.context()) == []
    git(clone, "push", "-q")
    assert offers(machine.context())
    (remote_of(machine, clone) / "lfs").rename(machine.path("/lost"))
    assert offers(machine.context()) == []
