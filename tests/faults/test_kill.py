"""`kill -9` before every single system call that changes something."""

import gzip
import os
import signal
import sys
from itertools import count

from genie_tui.engine.plan.proposals import survey
from genie_tui.engine.run.executor import execute
from genie_tui.engine.store.history import list_runs, read_run
from tests.support.acting import log_lines
from tests.support.launch import Genie, Terminal, alive, eventually
from tests.support.machine import Machine
from tests.support.mess import junk, junk_left, planned

CHANGES = {os.unlink, os.rmdir, os.write, os.pwrite, os.link, os.rename, os.fsync, os.utime, os.fchmod}


def killed_at(point, work):
    """Whether `work` made that many changes, and so was killed."""
    if not (pid := os.fork()):
        calls = count()

        def watch(frame, event, function):
            if event == "c_call" and function in CHANGES and next(calls) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(watch)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code != 0


def machines(outer):
    """A fresh one for each point, on tmpfs where we may mount: syncing a busy disk takes its time."""
    top = outer.mount("/small") if os.geteuid() == 0 else outer.root
    for point in count():
        box = Machine(top / str(point))
        box.environ["PATH"] = ""
        yield point, box


def test_a_deletion(machine):
    outcomes = set()
    for point, box in machines(machine):
        top, neighbour = junk(box, files=2), box.file("/srv/neighbour", "stay")
        files = {*top.iterdir(), *junk(box, top / "sub", 2).iterdir()}
        plan = planned(box, top)
        if not killed_at(point, lambda: execute(box.session(), plan)):  # noqa: B023
            break
        gone, run = {str(path) for path in files if not path.exists()}, read_run(box.host(), "last")
        assert {file.path for file in run.files} == gone
        if gone and top.exists():
            assert (run.results[0].outcome, run.finished) == ("interrupted", False)
            assert list_runs(box.host())[0].freed_bytes == 4096 * len(gone)
        outcomes |= {result.outcome for result in run.results}
        if top.exists():
            assert execute(box.session(), planned(box, top)).complete
        assert list(top.parent.iterdir()) == [neighbour]
    assert outcomes == {"skipped", "interrupted", "done"}


def test_a_compression(machine):
    data, states = log_lines(100_000), set()
    for point, box in machines(machine):
        log = box.file("~/.hermes/logs/agent.log.1", data, days=10)
        archive, session = log.with_name("agent.log.1.gz"), box.session()
        plan = survey(session, volumes=[str(box.root)], only_safe=True).safe_plan()
        assert [item.path for item in plan.items] == [str(log)]
        if not killed_at(point, lambda: execute(session, plan)):  # noqa: B023
            break
        states.add(tuple(sorted(path.name for path in log.parent.iterdir())))
        assert not log.exists() or log.read_bytes() == data
        if archive.exists():
            assert gzip.decompress(archive.read_bytes()) == data
        if archive.exists() and log.exists():
            assert read_run(box.host(), "last").results[0].outcome == "interrupted"
        assert execute(session, survey(session, volumes=[str(box.root)], only_safe=True).safe_plan()).complete
        assert list(log.parent.iterdir()) == [archive]
        assert gzip.decompress(archive.read_bytes()) == data
    assert states == {(log.name,), (log.name, archive.name), (archive.name,)}


def test_the_browser_leaves_no_worker_and_no_lock(machine):
    top = junk(machine, files=400, size=1)
    with Terminal(machine, top.parent, slow=0.2) as terminal:
        workers = set()
        eventually(lambda: workers.update(terminal.children()) or workers)
        terminal.delete_first_row("junk")
        eventually(lambda: junk_left(top, 400) < 400, terminal.read)
        workers.update(terminal.children())
        terminal.process.kill()
        terminal.exit_code()
    eventually(lambda: not any(map(alive, workers)))
    assert "1 interrupted, did not finish" in machine.genie("--history").out
    assert machine.genie("--remove", top, "--yes").code == 0


def test_a_second_run_is_refused_while_the_first_deletes(machine):
    top, other = junk(machine, files=400, size=1), machine.file("/srv/other")
    with Genie(machine, "--remove", top, "--yes", slow=0.2):
        eventually(lambda: junk_left(top, 400) < 400)
        for argv in (["--remove", other, "--yes"], ["--clean"]):
            ran = machine.genie(*argv, "--json")
            assert (ran.code, ran.json["status"]) == (3, "refused")
            assert "another genie" in ran.err
        assert machine.genie("--remove", other, "--dry-run").code == machine.genie("--history").code == 0
    assert other.exists()
    assert machine.genie("--remove", other, "--yes").code == 0
