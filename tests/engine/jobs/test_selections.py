import os
import subprocess

import pytest

from genie_tui.engine.jobs.disk_changes import prunes_in
from genie_tui.engine.jobs.selections import NotUnderstood, selection
from genie_tui.engine.jobs.sources import read_jobs
from tests.support.jobs import cron


def chosen(machine, command):
    cron(machine, command)
    (job,) = read_jobs(machine.host()).jobs
    ((step, top),) = prunes_in(job.steps)
    return selection(step, job.steps[job.steps.index(step) + 1 :], top, machine.now())


@pytest.mark.parametrize(
    "command",
    [
        "find DIR -mtime +7 -type f -delete",
        "find DIR/ -type f -mtime 7 -delete",
        "find DIR -type f -mtime -3 -delete",
        "find DIR -maxdepth 1 -mmin +5000 ! -type d -exec rm -f {} \\;",
        "find DIR -name '*.gz' -o -name '*.log' -mtime +3 -delete",
        "find DIR \\( -iname '*.GZ' -o -name '*.log' \\) -mtime +3 -print -delete",
        "find DIR -path DIR/old -prune -o -type f -mtime +1 -exec rm {} +",
        "find DIR -mindepth 1 -maxdepth 1 -type d -mtime +5 -exec rm -rf {} +",
        "find DIR -type f -size +5k -not -name 'a-[0-4]*' -delete",
        "find DIR -type f -mtime +4 -print0 | xargs -0 rm",
        "cd DIR && find . -path './old/*' -mtime +2 | xargs rm -f",
        "ls -t DIR/a-*.gz | tail -n +4 | xargs rm",
        "ls -1 DIR/a-*.gz | head -n -3 | xargs -r rm --",
        "cd DIR && ls -tr | head -n -5 | xargs rm -rf",
    ],
)
def test_it_agrees_with_the_real_programs(machine, command):
    for day in range(10):
        for name in (f"a-{day}.gz", f"b-{day}.log", f"old/c-{day}.gz"):
            machine.file(f"/srv/d/{name}", 1000 * day, days=day + 0.3 + len(name) / 100)
    top = machine.path("/srv/d")
    os.utime(top / "old", (0, machine.now() - 30 * 86400))
    command = command.replace("DIR", str(top))
    entries = [(str(path), path.lstat()) for path in [top, *sorted(top.rglob("*"))]]
    expected = {path for path, _ in chosen(machine, command).removes(entries, 0)}
    subprocess.run(["sh", "-c", command], cwd=machine.root, check=True, capture_output=True)
    assert expected == {path for path, _ in entries if not os.path.exists(path) and "." in path[-4:]} != set()


@pytest.mark.parametrize(
    "command",
    [
        "find /srv -mtime +$DAYS -delete",
        "find /srv -mtime +7d -delete",
        "find /srv -delete -name",
        "find /srv \\( -mtime +7 -delete",
        "find /srv -mtime +7 | grep -v keep | xargs rm",
        "ls -S /srv/* | tail -n +4 | xargs rm",
    ],
)
def test_what_cannot_be_worked_out_is_said(machine, command):
    with pytest.raises(NotUnderstood):
        chosen(machine, command)
