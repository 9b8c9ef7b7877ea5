import os
from dataclasses import replace

import pytest

from genie_tui.engine.rules.clones.places import FoundClone
from genie_tui.engine.rules.clones.uses import read_uses
from genie_tui.engine.system.git.run import Repository
from genie_tui.engine.system.processes import Process
from tests.support.git import pushed_clone
from tests.support.machine import DAY


def place(view):
    path = f"{view.host.home}/projects/app"
    return FoundClone(Repository(path, f"{path}/.git", f"{path}/.git", 0), view.settings)


@pytest.mark.parametrize(
    ("uid", "why", "counts"),
    [(0, "Permission denied", True), (1000, "Permission denied", False), (1000, "damaged", True)],
)
def test_a_job_table_that_cannot_be_read_counts_unless_it_is_another_users(machine, uid, why, counts):
    view = machine.view()
    uses = read_uses(view)
    jobs = replace(uses.jobs, host=replace(uses.host, uid=uid), unread=(f"a table: {why}",))
    uses = replace(uses, jobs=jobs)
    assert bool(uses.of(place(view))) == counts


def test_genies_own_arguments_are_no_use(machine):
    view = machine.view()
    own = Process(os.getpid(), "genie", 0, ("genie", place(view).path), "/proc/self")
    view = replace(view, processes=replace(view.processes, running=(own,)))
    assert not read_uses(view).of(place(view))


@pytest.mark.parametrize(
    "file",
    [
        "/etc/rc.local",
        "/etc/supervisor/conf.d/app.conf",
        "/etc/nginx/sites-enabled/app",
        "/usr/local/bin/app",
        "~/.pm2/dump.pm2",
    ],
)
def test_a_wrapper_a_supervisor_or_a_server_that_names_a_clone_uses_it(machine, file):
    view = machine.view()
    machine.file(file, f"exec {place(view).path}2/run\n")
    assert not read_uses(view).of(place(view))
    machine.file(file, f"exec {place(view).path}/run\n")
    assert list(read_uses(view).of(place(view))) == [f"{machine.path(file)} refers to it"]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("~/.hermes/cron/jobs.json", ""),
        ("~/.hermes/cron/jobs.json", '{"jobs": [{'),
        ("/etc/cron.d/job", "\0\0\0"),
    ],
)
def test_a_damaged_job_file_gets_one_line_and_keeps_clones_but_not_junk(box, name, damage):
    clone, junk, table = pushed_clone(box), box.file("/tmp/junk"), box.file(name, damage)
    box.ahead = 2 * DAY
    box.configure(min_usage_percent=0)
    ran = box.genie("--clean")
    assert ran.code == 0 and clone.exists() and not junk.exists()
    assert (ran.out + ran.err).count(str(table)) == 1
