import os
import signal
from importlib.resources import files

from textual.app import App

from genie_tui.engine.system import commands
from genie_tui.screens.databases import DatabasesScreen
from tests.support import sqlite


class Alone(App):
    CSS = (files("genie_tui.styles") / "databases.tcss").read_text()

    def __init__(self, session, screen):
        super().__init__()
        self.session, self.first = session, screen

    def on_mount(self):
        self.push_screen(self.first)


async def seen(pilot, *keys):
    await pilot.press(*keys)
    await pilot.pause()
    await pilot.app.workers.wait_for_complete()
    await pilot.pause()
    return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())


async def test_from_the_list_to_the_tables_and_back_changes_nothing(machine):
    state = sqlite.hermes_state(machine.path("~/.hermes/state.db"), {"a": 300})
    writer = sqlite.owner(machine, state)
    other = sqlite.rollback(machine.path("/data/[b]a[.db"), deleted=100)
    before = machine.state()
    screen = DatabasesScreen(str(other), found=lambda: [str(other), str(state)])
    async with Alone(machine.session(), screen).run_test(size=(80, 24)) as pilot:
        picture = await seen(pilot)
        assert "2 databases" in picture and "[b]a[.db" in picture and "and it fits" in picture
        picture = await seen(pilot, "up")
        assert f"({writer.pid})" in picture and "hermes sessions prune" in picture
        assert "full-text index  messages_fts_trigram" in await seen(pilot, "enter")
        assert pilot.app.screen.parts[0].name == "messages_fts_trigram"
        await seen(pilot, "n")
        assert pilot.app.screen.parts[0].name == "gateway_routing"
        assert "Integrity: ok" in await seen(pilot, "i")
        assert "The biggest part is" in await seen(pilot, "escape")
    assert machine.state() == before


async def test_damage_replaces_the_vacuum_verdict(machine):
    path = sqlite.corrupt(sqlite.rollback(machine.path("/data/a.db"), deleted=100), page=45)
    async with Alone(machine.session(), DatabasesScreen(str(path))).run_test(size=(80, 24)) as pilot:
        assert "VACUUM fits" in await seen(pilot)
        await seen(pilot, "enter")
        await seen(pilot, "i")
        picture = await seen(pilot, "escape")
        assert "Corrupt:" in picture and "VACUUM fits" not in picture


async def test_a_stuck_breakdown_can_be_cancelled(machine, monkeypatch):
    path, real = sqlite.rollback(machine.path("/data/a.db")), commands.start

    def frozen(*arguments, **options):
        child = real(*arguments, **options)
        os.kill(child.pid, signal.SIGSTOP)
        return child

    async with Alone(machine.session(), DatabasesScreen(str(path))).run_test(size=(80, 24)) as pilot:
        await seen(pilot)
        monkeypatch.setattr(commands, "start", frozen)
        await pilot.press("enter")
        assert "Cancelled" in await seen(pilot, "c")
        assert not commands.own_sessions()


async def test_with_no_database_it_says_so(machine):
    async with Alone(machine.session(), DatabasesScreen()).run_test(size=(80, 24)) as pilot:
        assert "No SQLite database found" in await seen(pilot, "enter", "down")
