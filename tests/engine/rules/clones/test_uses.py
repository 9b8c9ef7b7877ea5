import os
from dataclasses import replace

import pytest

from genie_tui.engine.rules.clones.places import Place
from genie_tui.engine.rules.clones.uses import read_uses
from genie_tui.engine.system.git.run import Repository
from genie_tui.engine.system.processes import Process


def place(context):
    path = f"{context.host.home}/projects/app"
    return Place(Repository(path, f"{path}/.git", f"{path}/.git", 0), context.settings)


@pytest.mark.parametrize(
    ("uid", "why", "counts"),
    [(0, "Permission denied", True), (1000, "Permission denied", False), (1000, "damaged", True)],
)
def test_a_job_table_that_cannot_be_read_counts_unless_it_is_another_users(machine, uid, why, counts):
    context = machine.context()
    uses = read_uses(context)
    uses = replace(
        uses, host=replace(uses.host, uid=uid), jobs=replace(uses.jobs, unread=(f"a table: {why}",))
    )
    assert bool(uses.of(place(context))) == counts


def test_genies_own_arguments_are_no_use(machine):
    context = machine.context()
    own = Process(os.getpid(), "genie", 0, ("genie", place(context).path), "/proc/self")
    context = replace(context, processes=replace(context.processes, running=(own,)))
    assert not read_uses(context).of(place(context))
