from threading import Timer

import pytest

from genie_tui.engine.errors import Stopped
from genie_tui.engine.insight.findings.growing_now import first_sample, growing_now
from tests.support.findings import case_of, only_findings, paths, said
from tests.support.jobs import cron
from tests.support.machine import MIB

WRITE_WHEN_TOLD = """
log = open(sys.argv[1], "ab", buffering=0)
print(flush=True)
sys.stdin.readline()
log.write(bytes(1 << 20))
"""


def watch(machine, meanwhile, name="/"):
    inquiry = case_of(machine, name)
    sample = first_sample(inquiry)
    meanwhile()
    return only_findings(growing_now(inquiry, sample, 0))


def tell(writer):
    writer.stdin.write(b"\n")
    writer.stdin.flush()
    writer.stdout.readline()


@pytest.mark.parametrize("deleted", [False, True])
def test_a_growing_file_is_named_with_its_writer_and_the_time_left(machine, deleted):
    log = machine.file("/var/log/app.log", b"")
    writer = machine.spawn(WRITE_WHEN_TOLD, log)
    machine.hold(machine.file("/var/log/idle.log", 2 * MIB), "ab")
    if deleted:
        log.unlink()
    (finding,) = watch(machine, lambda: tell(writer))
    assert (finding.kind, finding.path, finding.facts["pid"]) == ("growth", str(log), writer.pid)
    assert finding.facts["bytes_per_second"] > 0
    assert "grew by 1.0 MiB" in said(finding)
    assert "full in" in finding.summary


def test_a_writer_that_closes_the_file_is_looked_for_among_the_jobs(machine):
    log = machine.file("/var/log/app.log", 2 * MIB)
    cron(machine, "report >> /var/log/app.log")
    (finding,) = watch(machine, lambda: append_to(log))
    assert finding.facts["pid"] is None
    assert "named by cron entry" in said(finding)


def append_to(path):
    with path.open("ab") as file:
        file.write(bytes(MIB))


def test_a_folder_that_fills_with_new_files(machine):
    machine.file("/srv/spool/0")
    growing = watch(machine, lambda: [machine.file(f"/srv/spool/{n}", 65536) for n in range(1, 9)])
    assert paths(machine, growing) == ["/srv/spool"]


def test_a_file_that_is_replaced_or_lies_elsewhere_is_not_growing_here(machine):
    state = machine.file("/srv/state", 2 * MIB)
    writer = machine.spawn(WRITE_WHEN_TOLD, machine.file("/var/log/app.log"))

    def meanwhile():
        machine.file("/srv/new", 2 * MIB).replace(state)
        tell(writer)

    assert watch(machine, meanwhile, "/srv") == []


def test_the_wait_can_be_stopped(machine):
    inquiry = case_of(machine)
    Timer(0.01, inquiry.stop.set).start()
    with pytest.raises(Stopped):
        list(growing_now(inquiry, first_sample(inquiry), 600))
