"""Against a stand-in that prints what Docker's client prints. No engine is ever contacted."""

import json
from dataclasses import replace

import pytest

from genie_tui.engine.rules import tool_commands as offer
from tests.support.git import program
from tests.support.tools import carry_out, offers, warning

USAGE = {
    "Images": [
        {"Repository": "<none>", "Containers": "0", "UniqueSize": "1.5GB"},
        {"Repository": "<none>", "Containers": "1", "UniqueSize": "200MB"},
        {"Repository": "postgres", "Containers": "0", "UniqueSize": "400MB"},
    ],
    "Volumes": [{"Name": "data", "Links": "0", "Size": "9GB"}],
    "BuildCache": [
        {"InUse": "false", "Shared": "false", "Size": "812.5kB"},
        {"InUse": "true", "Shared": "false", "Size": "3GB"},
        {"InUse": "false", "Shared": "true", "Size": "3GB"},
    ],
}
PRINT_USAGE = f"echo '{json.dumps(USAGE)}'"


def stand_in(machine, root="/var/lib/docker", usage=PRINT_USAGE, running=True):
    for name in ("buildkit/cache.db", "image/repositories.json"):
        machine.file(f"{root}/{name}")
    machine.file("/run/docker.sock", "")
    if running:
        machine.spawn("open('/proc/self/comm', 'w').write('dockerd')")
    program(
        machine,
        "docker",
        f"""[ "$2" = unix://{machine.root}/run/docker.sock ] && [ -z "$DOCKER_HOST" ] || exit 9
        case $3 in
          info) echo '"{machine.path(root)}"' ;;
          system) {usage} ;;
          builder) printf 'ID\\tRECLAIMABLE\\tSIZE\\nTotal:\\t812.5kB\\n' ;;
          image) printf 'Deleted Images:\\ndeleted: sha256:1\\n\\nTotal reclaimed space: 1.4GB\\n' ;;
        esac""",
    )


def test_only_the_build_cache_and_dangling_images_are_offered(machine):
    stand_in(machine)
    machine.environ["DOCKER_HOST"] = "ssh://example.invalid"
    cache, images = offers(machine.view())
    assert (cache.command.argv[3:], cache.command.frees) == (
        ("builder", "prune", "--all", "--force"),
        812_500,
    )
    assert (images.command.argv[3:], images.command.frees) == (("image", "prune", "--force"), 1_500_000_000)
    assert carry_out(machine, cache) == (812_500, "unchecked", [])
    assert carry_out(machine, images) == (1_400_000_000, "unchecked", [])


def test_a_moved_data_root(machine):
    stand_in(machine, "/mnt/docker")
    machine.file("/etc/docker/daemon.json", '{"data-root": "/mnt/docker"}')
    assert offers(machine.view())[0].path == str(machine.path("/mnt/docker/buildkit"))


def test_an_engine_whose_data_is_elsewhere(machine):
    stand_in(machine, "/mnt/docker")
    machine.folder("/var/lib/docker")
    assert "Docker keeps its data in" in warning(machine.view())


def test_a_stopped_engine_is_not_woken(machine):
    stand_in(machine, running=False)
    view = machine.view()
    stopped = replace(view, processes=replace(view.processes, running=()))
    assert "Docker is not running" in warning(stopped)


@pytest.mark.parametrize(
    ("usage", "phrase"),
    [
        ("sleep 60", "no answer within 1 seconds"),
        ("echo 'permission denied' >&2; exit 1", "(permission denied)"),
        ("echo TYPE TOTAL", "not JSON"),
        ("echo '[]'", "does not understand"),
    ],
)
def test_a_tool_that_hangs_or_fails_is_one_line(machine, monkeypatch, usage, phrase):
    monkeypatch.setattr(offer, "PREVIEW_TIME_LIMIT", 1)
    stand_in(machine, usage=usage)
    assert phrase in warning(machine.view())


def test_an_engine_without_a_socket_on_this_host_is_not_asked(machine):
    stand_in(machine)
    machine.path("/run/docker.sock").unlink()
    assert "Docker is not running" in warning(machine.view())


def test_a_prune_that_would_free_nothing_is_not_offered(machine):
    stand_in(machine, usage="""echo '{"Images": null, "BuildCache": null}'""")
    assert offers(machine.view()) == []
