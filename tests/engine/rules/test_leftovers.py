import pytest

from tests.support.git import repository
from tests.support.machine import MIB
from tests.support.surveys import items

PLACE = "class: temp, verdict: owner, what: a trace, consequence: Gone., category: Traces, rule: user.traces"
CORE = b"\x7fELF" + bytes(12) + b"\x04\x00" + bytes(2 * MIB)


@pytest.mark.parametrize(
    ("where", "folder"),
    [
        ("files: ['*.trc']", "/srv/app"),
        ("files: [{name: '*', magic: TRACE}]", "/srv/app"),
        ("paths: ['**/*.trc']", "/srv/app"),
        ("paths: ['**/out/*.trc']", "/srv/app/out"),
        ("paths: ['$ROOT/*.trc']", "/srv/tracer"),
        ("paths: ['/srv/*/*.trc']", "/srv/app"),
        ("paths: ['$HERMES/logs/*.trc']", "~/.hermes/logs"),
    ],
)
def test_a_big_file_that_a_users_product_file_names_is_proposed(machine, where, folder):
    roots = "roots: {markers: [TRACER_ID]}\n" * ("$ROOT" in where)
    product = f"name: Tracer\n{roots}places:\n  - {{{where}, {PLACE}}}\n"
    machine.file("~/.config/genie/products/tracer.yaml", product)
    machine.file("/srv/tracer/TRACER_ID")
    trace = machine.file(f"{folder}/run.trc", b"TRACE" + bytes(2 * MIB), days=9)
    machine.file(f"{folder}/other.bin", 2 * MIB, days=9)
    assert set(items(machine, "user.traces")) == {trace}


def test_a_core_dump_that_git_tracks_is_not_proposed(machine):
    project = repository(machine, "/srv/debugger", {"samples/core.1": CORE})
    stray = machine.file(project / "core.2", CORE)
    assert set(items(machine, "linux.crash-dumps")) == {stray}
