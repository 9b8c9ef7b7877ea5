import os
from threading import Event

import pytest

from genie_tui.engine.errors import Stopped
from genie_tui.engine.jobs.sources import read_jobs
from tests.support.jobs import cron, hermes_job, script, unit


def referrers(machine, name="~/projects/app"):
    return [str(found) for found in read_jobs(machine.host()).referring_to(str(machine.path(name)))]


@pytest.mark.parametrize(
    "command",
    [
        "/root/projects/app/run",
        "~/projects/app/run",
        '"$HOME"/projects/app/run >/dev/null 2>&1',
        "cd ${HOME}/projects && make -C app",
        "cd projects/app; make",
        'TOP=/root/projects; git -C "$TOP/app" pull',
        "serve --dir=/root/projects/app/www",
        "PYTHONPATH=/opt/x:/root/projects/app python3 -m app",
        "flock -n /run/x.lock nice -n 19 sh -c 'cd ~/projects; ./app/run'",
        "for r in ~/projects/*; do git -C $r pull; done",
        "for r in web app; do git -C ~/projects/$r pull; done",
        "echo $(date +\\%F) >> ~/projects/app/log",
        "(cd /tmp; ls); projects/app/run",
        "ls ${APP_DIR:-$HOME/projects/app}",
    ],
)
def test_a_cron_entry_refers_to_a_path_however_it_is_spelled(machine, command):
    table = cron(machine, command)
    assert referrers(machine) == [f"cron entry {table}:1"]


@pytest.mark.parametrize(
    "command",
    [
        "/root/projects/app2/run",
        "cd ~/projects && ls",
        "true # ~/projects/app",
        "for r in web api; do git -C ~/projects/$r pull; done",
        "ls $UNSET/projects/app ~/$UNSET/app",
        "curl https://example.invalid/root/projects/app",
        "cd $UNSET; ls projects/app",
    ],
)
def test_a_neighbour_a_parent_or_a_comment_is_no_reference(machine, command):
    cron(machine, command)
    assert referrers(machine) == []


def test_a_spool_runs_in_its_owners_home_with_its_variables(machine):
    machine.file("/etc/passwd", "web:x:1000:1000::/srv/web:/bin/sh\n")
    machine.file("/var/spool/cron/crontabs/web", 'APP="site"\n# @daily ~/old/run\n@reboot ~/$APP/run\n')
    assert referrers(machine, "/srv/web/site")
    assert not referrers(machine, "/srv/web/old")


def test_periodic_scripts_are_jobs_but_leftovers_are_switched_off(machine):
    machine.file("/etc/crontab", "25 6 * * * root cd / && run-parts --report /etc/cron.daily\n")
    script(machine, "/etc/cron.daily/sync", "~/projects/app/sync")
    script(machine, "/etc/cron.daily/sync.dpkg-old", "~/projects/app/sync")
    assert [(job.schedule, job.enabled) for job in read_jobs(machine.host()).jobs] == [
        ("daily", True),
        ("daily", False),
    ]


def test_a_reference_through_a_link_counts_for_its_target(machine):
    machine.path("~/current").symlink_to(machine.folder("~/projects/app"))
    cron(machine, "~/current/run")
    assert referrers(machine)


@pytest.mark.parametrize(
    "line",
    [
        "ExecStart=-/usr/bin/node \\\n  %h/projects/app/index.js",
        "WorkingDirectory=~/projects/app",
        "Environment=A=1 'TOP=/root/projects'\nExecStart=/bin/ls ${TOP}/app",
        "EnvironmentFile=-%h/projects/app/.env",
        "StandardOutput=append:%h/projects/app/out.log",
    ],
)
def test_a_user_unit_refers_to_a_path(machine, line):
    unit(machine, "app.service", f"[Service]\n{line}\n", "~/.config/systemd/user")
    assert referrers(machine) == ["unit app.service"]


def test_a_drop_in_replaces_the_command_and_a_timer_switches_the_service_on(machine):
    unit(
        machine, "b.service", "[Service]\nExecStart=/srv/old/run\n", "/usr/lib/systemd/system", enabled=False
    )
    machine.file(
        "/etc/systemd/system/b.service.d/own.conf", "[Service]\nExecStart=\nExecStart=/srv/new/run\n"
    )
    unit(machine, "b.timer", "[Timer]\nOnCalendar=daily\n")
    (job,) = read_jobs(machine.host()).jobs
    assert (job.enabled, job.schedule) == (True, "b.timer, OnCalendar=daily")
    assert referrers(machine, "/srv/new")
    assert not referrers(machine, "/srv/old")


def test_a_masked_unit_is_no_job(machine):
    unit(
        machine, "b.service", "[Service]\nExecStart=/srv/old/run\n", "/usr/lib/systemd/system", enabled=False
    )
    (machine.folder("/etc/systemd/system") / "b.service").symlink_to(os.devnull)
    jobs = read_jobs(machine.host())
    assert (jobs.jobs, jobs.unread) == ((), ())


@pytest.mark.parametrize(
    "fields",
    [{"script": "pull.py"}, {"workdir": "~/projects/app"}, {"prompt": "Summarise ~/projects/app."}],
)
def test_hermes_jobs_of_every_profile_are_read(machine, fields):
    home = "~/.hermes/profiles/indigo"
    machine.file(f"{home}/scripts/pull.py", 'repo = Path.home() / "projects" / "app"\n')
    hermes_job(machine, home, **fields)
    (found,) = referrers(machine)
    assert found.startswith("Hermes job nightly (indigo)")


@pytest.mark.parametrize("damage", ["{", '{"jobs": 3}', "[" * 100_000, "\0\xff"], ids=len)
def test_a_damaged_job_list_is_reported_as_unread(machine, damage):
    table = machine.file("~/.hermes/cron/jobs.json", damage)
    assert read_jobs(machine.host()).unread == (f"{table} is not a list of Hermes jobs",)


def test_a_pipe_in_place_of_a_table_is_reported_and_not_waited_for(machine):
    os.mkfifo(machine.folder("/etc/cron.d") / "pipe")
    assert "not a regular file" in read_jobs(machine.host()).unread[0]


def test_reading_can_be_stopped(machine):
    cron(machine, "true")
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        read_jobs(machine.host(), stop)
