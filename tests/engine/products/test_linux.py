import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from genie_tui.engine.model import Action, Verdict
from tests.support.git import program
from tests.support.machine import MIB
from tests.support.tools import carry_out, offers, warning

ARCHIVES = "/var/cache/apt/archives"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


@needs("apt-get")
def test_apt_frees_its_downloads(machine):
    machine.file(f"{ARCHIVES}/tool_1.0_all.deb", MIB)
    machine.file(f"{ARCHIVES}/partial/other_1.0_all.deb", MIB)
    lists = machine.file("/var/lib/apt/lists/main_Packages")
    [ruling] = offers(machine.view())
    assert (ruling.verdict, ruling.action, ruling.proposed) == (Verdict.OWNER, Action.COMMAND, True)
    assert (ruling.path, ruling.command.frees) == (str(machine.path(ARCHIVES)), 2 * MIB)
    assert carry_out(machine, ruling) == (2 * MIB, "ok", ["other_1.0_all.deb", "tool_1.0_all.deb"])
    assert lists.exists()
    assert offers(machine.view()) == []


@needs("apt-get")
def test_apt_is_aimed_at_nothing_outside_the_host(machine, tmp_path):
    machine.file(f"{ARCHIVES}/tool_1.0_all.deb")
    [ruling] = offers(machine.view())
    simulated = subprocess.run(
        [*ruling.command.argv, "--simulate"], capture_output=True, text=True, check=True
    )
    paths = [word for word in simulated.stdout.split() if word != "Del"]
    assert paths and all(path.startswith(str(machine.root)) for path in paths)
    machine.path(f"{ARCHIVES}/partial").symlink_to(tmp_path)
    assert offers(machine.view()) == []


def test_nothing_is_offered_unless_proposing_and_wanted(machine):
    machine.file(f"{ARCHIVES}/tool_1.0_all.deb")
    assert offers(replace(machine.view(), proposing=False)) == []
    assert offers(replace(machine.view(), wants=lambda path: False)) == []


def test_a_missing_tool_is_one_line(machine):
    machine.file(f"{ARCHIVES}/tool_1.0_all.deb")
    machine.environ["PATH"] = str(machine.folder("/bin"))
    assert "apt-get is not installed" in warning(machine.view())


def test_someone_who_may_not_run_it_is_told_how(machine):
    machine.file(f"{ARCHIVES}/tool_1.0_all.deb")
    program(machine, "apt-get", "exit 1")
    view = machine.view()
    assert "needs root to free: sudo " in warning(
        replace(view, session=replace(view.session, host=replace(view.host, uid=54321)))
    )


def test_dnf_is_kept_inside_the_host(machine):
    machine.file("/var/cache/dnf/base-1/packages/tool.rpm", MIB)
    machine.file("/var/cache/dnf/base-1/pubring/key.pub")
    program(machine, "dnf", 'rm "${1#--installroot=}"/var/cache/dnf/*/packages/*.rpm')
    [ruling] = offers(machine.view())
    assert ruling.command.argv[-2:] == ("clean", "all")
    assert ruling.command.frees == MIB
    assert carry_out(machine, ruling) == (MIB, "ok", ["tool.rpm"])


@needs("journalctl")
def test_the_journal_loses_its_oldest_archives_only(machine, monkeypatch):
    monkeypatch.setattr("genie_tui.engine.products.linux.packages.JOURNAL_KEEPS_MIB", 5)
    folder = f"/var/log/journal/{'ab' * 16}"
    names = [f"system@{'cd' * 16}-{n:016x}-{1_700_000_000_000_000 + n:016x}.journal" for n in range(1, 5)]
    for name in names:
        machine.file(f"{folder}/{name}", 2 * MIB)
    machine.file(f"{folder}/system.journal")
    [ruling] = offers(machine.view())
    assert ruling.command.frees == 4 * MIB
    assert carry_out(machine, ruling) == (4 * MIB, "ok", names[:2])
    assert sorted(os.listdir(machine.path(folder))) == ["system.journal", *names[2:]]
    assert offers(machine.view()) == []


@pytest.mark.parametrize("linked", ["/var/log/journal", f"/var/log/journal/{'ab' * 16}"])
def test_journalctl_is_not_led_elsewhere_by_a_symlink(machine, monkeypatch, tmp_path, linked):
    monkeypatch.setattr("genie_tui.engine.products.linux.packages.JOURNAL_KEEPS_MIB", 0)
    program(machine, "journalctl", "exit 1")
    machine.file(f"/var/log/journal/{'ab' * 16}/system@{1:016x}-{2:016x}.journal~")
    assert offers(machine.view())
    machine.path(linked).symlink_to(machine.path(linked).rename(tmp_path / "outside"))
    assert offers(machine.view()) == []
