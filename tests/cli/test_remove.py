import os

import pytest

from tests.support.backups import snapshot


def remove(machine, *names, options=("--yes",)):
    words = [word for name in names for word in ("--remove", machine.path(name))]
    return machine.genie(*words, "--json", *options)


def test_exactly_the_named_paths_go(machine):
    for name in ("/srv/a/file", "/srv/ab", "/srv/caf\udce9", "/srv/*"):
        machine.file(name)
    ran = remove(machine, "/srv/a", "/srv/caf\udce9", "/srv/*")
    assert (ran.code, ran.json["status"]) == (0, "ok") and os.listdir(machine.path("/srv")) == ["ab"]
    assert {result["outcome"] for result in ran.json["results"]} == {"done"}


@pytest.mark.parametrize("other", ["/etc/passwd", "/srv/.env", "/srv/missing"])
def test_one_refused_or_missing_path_refuses_the_whole_call(machine, other):
    for name in ("/srv/junk", "/etc/passwd", "/srv/.env"):
        machine.file(name)
    before = machine.state()
    ran = remove(machine, "/srv/junk", other)
    assert (ran.code, ran.json["status"]) == (3, "refused") and other in ran.err
    assert machine.state() == before


def test_each_guarded_path_needs_its_own_accept_loss(machine):
    one, two = machine.file("/srv/a/.env"), machine.file("/srv/a/site.key")
    for accepted in (one, one.parent):
        assert remove(machine, one, two, options=("--yes", "--accept-loss", accepted)).code == 3
    assert one.exists()
    assert remove(machine, one, two, options=("--yes", "--accept-loss", one, "--accept-loss", two)).code == 0
    assert os.listdir(one.parent) == []


def test_accept_loss_does_not_unlock_a_never(machine):
    secret = machine.file("~/.hermes/.env")
    assert remove(machine, secret, options=("--yes", "--accept-loss", secret)).code == 3
    assert secret.exists()


@pytest.mark.parametrize(
    ("options", "code"),
    [((), 3), (("--yes", "--read-only"), 3), (("--dry-run",), 0), (("--yes", "--dry-run"), 0)],
)
def test_without_approval_or_the_right_to_write_nothing_is_written(machine, options, code):
    machine.file("/srv/junk")
    before = machine.state()
    assert remove(machine, "/srv/junk", options=options).code == code
    assert machine.state() == before


@pytest.mark.parametrize("spelling", ["link", "link/", "./link", "../srv/link"])
def test_a_symlink_goes_and_its_target_stays_however_it_is_spelled(machine, monkeypatch, spelling):
    file = machine.file("/srv/target/file")
    machine.path("/srv/link").symlink_to("target")
    monkeypatch.chdir(machine.path("/srv"))
    assert machine.genie("--remove", spelling, "--yes").code == 0
    assert file.exists() and not machine.path("/srv/link").is_symlink()


@pytest.mark.parametrize(("path", "code"), [("", 2), (".", 3), ("..", 3), ("../beside/missing/..", 3)])
def test_a_path_that_an_unset_variable_made_removes_nothing(machine, monkeypatch, path, code):
    file, beside = machine.file("/srv/a/here/file"), machine.file("/srv/a/beside/file")
    monkeypatch.chdir(file.parent)
    assert machine.genie("--remove", path, "--yes").code == code
    assert file.exists() and beside.exists()


def test_a_superseded_snapshot_needs_no_accept_loss_and_its_survivor_is_checked(machine):
    old, newest = snapshot(machine, 30), snapshot(machine, 1)
    assert remove(machine, newest).code == 3
    checks = remove(machine, old).json["checks"]
    assert not old.exists() and (str(newest), "ok") in [(check["path"], check["result"]) for check in checks]


def test_a_key_deeper_than_any_path_can_name_still_guards_its_folder(machine):
    top = machine.folder("/srv/deep")
    fd = os.open(top, os.O_RDONLY)
    for _ in range(120):
        os.mkdir("d" * 50, dir_fd=fd)
        fd, above = os.open("d" * 50, os.O_RDONLY, dir_fd=fd), fd
        os.close(above)
    os.close(os.open("id_rsa", os.O_CREAT | os.O_WRONLY, dir_fd=fd)), os.close(fd)
    assert remove(machine, top).code == 3
    assert remove(machine, top, options=("--yes", "--accept-loss", top)).code == 0
    assert not top.exists()
