import os

import pytest

from genie_tui.engine.system import paths


def test_a_neighbour_with_a_longer_name_is_not_inside():
    assert paths.within("/a/b", "/a") and paths.within("/a", "/") and not paths.within("/ab", "/a")
    assert [paths.region(["/a/b"])(path) for path in ("/a", "/a/b/c", "/a/bc")] == [True, True, False]


@pytest.mark.parametrize("ending", ["", "/", "//"])
def test_a_named_link_means_the_link(machine, ending):
    real = machine.folder("/srv/real")
    (real / "link").symlink_to(machine.home)
    real.with_name("via").symlink_to(real)
    assert paths.exact(f"{real.with_name('via')}/link{ending}") == str(real / "link")


@pytest.mark.parametrize("name", ["via", "via/inner"])
def test_no_link_is_followed_on_the_way_to_a_folder(machine, name):
    machine.path("/via").symlink_to(machine.folder("/real/inner").parent)
    with pytest.raises(NotADirectoryError):
        paths.open_folder(str(machine.path(name)))


def test_a_pipe_is_never_read(machine):
    os.mkfifo(pipe := machine.path("/pipe"))
    with pytest.raises(OSError, match="not a regular file"):
        paths.read_whole(str(pipe), 10)


def test_a_file_is_read_whole_or_not_at_all(machine):
    assert paths.read_whole(str(machine.file("/f", "12345")), 5) == b"12345"
    assert paths.read_whole("/proc/self/status", 1 << 20).startswith(b"Name:")
    with pytest.raises(OSError, match="larger"):
        paths.read_whole(str(machine.path("/f")), 4)
