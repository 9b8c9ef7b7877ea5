import os
from threading import Event

import pytest

from genie_tui.engine.errors import Stopped
from genie_tui.engine.system import commands
from tests.support.launch import alive, eventually


def shell(script, timeout=60, **options):
    return commands.run(["sh", "-c", script], env={"PATH": os.defpath}, timeout=timeout, **options)


def test_a_slow_reader_is_fed_to_the_end():
    assert shell("sleep 0.3; wc -c", feed=bytes(1 << 20)).text.strip() == "1048576"
    assert shell("true", feed=bytes(1 << 20)).ok and shell("cat").ok


@pytest.mark.parametrize("program", ["/no/such/program", "nul\0"])
def test_a_command_that_cannot_start_is_an_answer(program):
    assert commands.run([program], env={}, timeout=1).code is None


def test_a_command_that_hangs_is_given_up():
    assert "no answer" in shell("sleep 999", timeout=0.1).complaint


def test_a_stop_kills_all_that_the_command_started(machine):
    pid = machine.path("/pid")

    class OnceStarted(Event):
        def is_set(self):
            return pid.exists() and pid.read_text().endswith("\n")

    with pytest.raises(Stopped):
        shell("sleep 99 & echo $! >pid; wait", cwd=str(machine.root), stop=OnceStarted())
    eventually(lambda: not alive(int(pid.read_text())))


@pytest.mark.root
def test_a_command_can_run_as_another_user():
    assert shell("id -u; id -G", user=54321).text.split() == ["54321", "54321"]
