import pytest

from genie_tui.engine import survey
from tests.support.backups import DATABASE
from tests.support.git import repository
from tests.support.verdicts import CACHE_TAG, clean, ruling


def proposed(machine, found=()):
    items = survey(machine.session(), found=[str(machine.path(name)) for name in found]).proposals
    return {item.path.removeprefix(str(machine.root)): item.verdict for item in items}


def test_the_four_package_caches_are_emptied_whatever_names_they_hold(machine):
    caches = ["~/.cache/pip", "~/.cache/uv", "~/.npm", "~/.cache/camoufox"]
    for cache in caches:
        for name in ("a/cacert.pem", "a/.env", "b/x.db", "b/x.db-wal", "sdists/.git"):
            machine.file(f"{cache}/{name}")
    other = machine.file("~/.cache/pipx/file")
    clean(machine)
    assert [list(machine.path(cache).iterdir()) for cache in caches] == [[]] * 4
    assert other.exists()


def test_the_cache_folder_follows_xdg(machine):
    machine.environ["XDG_CACHE_HOME"] = str(machine.folder("/data/cache"))
    wheel = machine.file("/data/cache/pip/wheel")
    clean(machine)
    assert not wheel.exists()


def test_other_caches_and_other_users_caches_wait_for_the_owner(machine):
    names = ["/root/.cargo/registry", "/root/.cache/ms-playwright", "/root/.local/share/Trash"]
    names += ["/home/ann/.cache/pip", "/var/crash/app"]
    for name in names:
        machine.file(f"{name}/file")
    machine.folder("~/.cache/uv")
    assert proposed(machine) == dict.fromkeys(names, "owner")


def test_a_cache_that_is_a_symlink_waits_for_the_owner_and_what_it_holds_counts(machine):
    (machine.folder("~/.cache") / "pip").symlink_to(machine.file("/data/things/file").parent)
    assert proposed(machine) == {"/data/things": "owner"}
    machine.file("/data/things/x.db", DATABASE)
    assert proposed(machine) == {}


@pytest.mark.parametrize(
    "name", ["~/.npm/lib/node_modules/tool/cli.js", "~/.cache/uv/.git/HEAD", "~/.cache/pip"]
)
def test_something_else_under_a_caches_name_is_not_cleaned(machine, name):
    file = machine.file(name)
    clean(machine)
    assert file.exists()


def test_build_output_needs_a_project_file_and_must_not_be_tracked(machine):
    repository(machine, "/srv/vendored", {"package.json": "{}", "node_modules/a.js": "patched"})
    repository(machine, "/srv/app", {"package.json": "{}", ".gitignore": "node_modules"})
    found = [f"/srv/{name}/node_modules" for name in ("vendored", "app", "orphan")]
    for folder in found:
        machine.file(f"{folder}/b.js")
    machine.file("/srv/tagged/CACHEDIR.TAG", CACHE_TAG)
    machine.file("/srv/core.1", b"\x7fELF" + bytes(12) + b"\x04\x00"), machine.file("/srv/core.py", "x = 1")
    found += ["/srv/tagged/CACHEDIR.TAG", "/srv/core.1", "/srv/core.py"]
    assert set(proposed(machine, found)) == {"/srv/app/node_modules", "/srv/tagged", "/srv/core.1"}
    assert "npm install" in ruling(machine, "/srv/app/node_modules").consequence
    assert "git tracks" in ruling(machine, "/srv/vendored/node_modules").reason
