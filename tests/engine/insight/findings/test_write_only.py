import os

import pytest

from genie_tui.engine.insight.findings.write_only import write_only
from tests.support.findings import found, paths, said
from tests.support.jobs import cron
from tests.support.machine import MIB

LINES = b"a line of text\n" * (2 * MIB // 15)


def test_a_file_that_a_process_appends_to_and_nothing_rotates(machine):
    holder = machine.hold(machine.file("/srv/events", LINES), "ab")
    machine.file("/etc/logrotate.d/other", "/var/log/*.log {\n postrotate\n ls /srv/events\n endscript\n}\n")
    cron(machine, "find /srv -mtime +30 -delete")
    (finding,) = found(machine, write_only)
    assert paths(machine, [finding]) == ["/srv/events"]
    assert f"({holder.pid}) has it open for appending" in said(finding)
    assert "100 MB" in finding.advice
    assert "whether anything reads it" in finding.unchecked[0]


def test_logs_are_known_by_their_name_or_their_times(machine):
    machine.file("/srv/app.log", LINES)
    machine.file("/srv/trace.jsonl", b'{"ts": 1, "event": "call"}\n' * 50_000)
    machine.file("/srv/words.txt", LINES)
    machine.file("/srv/leveldb/000003.log", b"x\0" + os.urandom(2 * MIB))
    machine.file("/srv/ended.log", LINES, days=10)
    assert paths(machine, found(machine, write_only)) == ["/srv/app.log", "/srv/trace.jsonl"]


@pytest.mark.parametrize(
    "near_miss",
    [
        lambda machine: machine.file("/srv/app.log.1.gz"),
        lambda machine: machine.file("/srv/app-2026-01-05.log"),
        lambda machine: cron(
            machine, "logrotate " + str(machine.file("/etc/app", '"/srv/*.log" {\n weekly\n}\n'))
        ),
        lambda machine: cron(machine, ": > /srv/app.log"),
        lambda machine: cron(machine, "cd /srv && mv app.log /mnt/old.log"),
        lambda machine: machine.hold("/srv/app.log"),
    ],
)
def test_a_log_that_is_rotated_or_read_is_not_write_only(machine, near_miss):
    machine.file("/srv/app.log", LINES)
    near_miss(machine)
    assert found(machine, write_only) == []
