from tests.support.agent_home import ORIGINAL_FILESYSTEM_MD

USUAL = "~/.hermes/references/FILESYSTEM.md"


def test_the_file_is_written_only_when_that_is_allowed(machine):
    machine.folder("~/.hermes/logs")
    before = machine.state()
    assert "Would create" in machine.genie("--discover", "--dry-run").out
    assert machine.genie("--discover", "--read-only").code == 3
    assert machine.state() == before
    said = machine.genie("--discover", "--json").json["filesystem_md"]
    assert (said["path"], said["written"]) == (str(machine.path(USUAL)), True)


def test_the_manifest_protects_and_proposes_but_clean_never_acts_on_it(machine):
    machine.configure(min_usage_percent=0)
    machine.file(USUAL, ORIGINAL_FILESYSTEM_MD)
    render = machine.file("~/renders/a.png", days=9)
    kept = machine.file("~/.hermes/commons/db/chronicle/notes.txt")
    assert machine.genie("--discover").code == 0

    assert machine.genie("--remove", kept, "--accept-loss", kept, "--yes").code == 3
    proposals = machine.genie("--assess", machine.home, "--json").json["proposals"]
    assert [one["verdict"] for one in proposals if one["path"] == str(render)] == ["owner"]
    machine.genie("--clean")
    assert render.exists()
    assert machine.genie("--remove", render, "--yes").code == 0
    assert (render.exists(), kept.exists()) == (False, True)
