from genie_tui.engine.insight.findings.concentration import concentration
from tests.support.findings import found, paths, said
from tests.support.machine import MIB


def test_one_agent_of_nineteen(machine):
    for number in range(18):
        machine.file(f"~/.hermes/profiles/agent{number}/state.db", 32768)
    machine.file("~/.hermes/profiles/indigo/state.db", 4 * MIB)
    (finding,) = found(machine, concentration)
    assert paths(machine, [finding]) == ["/root/.hermes/profiles/indigo"]
    assert "indigo is 1 of 19 folders" in said(finding)
    assert "4.0 MiB  state.db" in said(finding)


def test_it_goes_down_to_the_file(machine):
    machine.file("/var/log/app/debug.log", 4 * MIB)
    machine.file("/srv/data/dump", 2 * MIB)
    machine.file("/etc/hosts")
    assert paths(machine, found(machine, concentration)) == ["/var/log/app/debug.log", "/srv/data/dump"]


def test_an_even_spread_is_no_concentration(machine):
    for number in range(6):
        machine.file(f"/agents/{number}/data", MIB)
    assert found(machine, concentration, "/agents") == []
