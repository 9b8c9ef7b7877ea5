"""The demo is staged inside the test's own machine, whose /tmp stands in for the real one."""

import os

import pytest

from genie_tui.demo.stage import demo_host
from genie_tui.engine import Session, load_settings, plan_paths
from genie_tui.engine.model import Kind
from genie_tui.engine.scan.scanner import Scan
from tests.support.tui import browse


def test_the_demo_shows_every_class_and_leaves_nothing_behind(machine):
    before = set(machine.state())
    report = machine.genie("--demo", "--assess", "--json").json
    shown = {row["class"] for key in ("proposals", "kept", "consumers") for row in report[key]}
    assert shown | {"protected"} == set(Kind)
    assert {"delete", "empty", "compress", "trim"} <= {row["action"] for row in report["proposals"]}
    assert set(machine.state()) == before


def test_cleaning_the_demo_frees_space_and_touches_nothing_else(machine):
    machine.configure(min_usage_percent=0)
    outside = machine.file("~/.cache/pip/wheel")
    ran = machine.genie("--demo", "--clean", "--json")
    assert (ran.code, {result["outcome"] for result in ran.json["results"]}) == (0, {"done"})
    assert ran.json["estimated_bytes"] > 50 << 20
    assert machine.genie("--demo", "--remove", outside, "--yes").code == 3
    assert outside.exists()


def test_the_demo_has_a_live_database(machine):
    with demo_host(machine.host()) as host:
        plan = plan_paths(Session(host, load_settings(host)), [f"{host.hermes_root}/state.db"])
    assert "open in hermes" in plan.refused[0].reason


@pytest.mark.root
async def test_the_demo_offloads_to_its_own_spare_folder(machine):
    machine.mount("/dev/shm", size="64M")
    machine.mount("/tmp", "ext4", "96M")
    with demo_host(machine.host()) as host:
        session, video = Session(host, load_settings(host)), host.at("/srv/media/conference-2024.mp4")
        async with browse(machine, session=session, source=Scan(host, os.path.dirname(video))) as operator:
            await operator.press("O", "enter")
            await operator.type("delete")
            assert "Complete: 1 done" in operator.words
            await operator.press("end")
            assert "To restore:" in operator.words
        assert not os.path.exists(video)
        assert os.listdir(host.spare_folder)
    assert os.listdir(machine.path("/tmp")) == ["lost+found"]
