"""The native worker and the Python one give the same answers, message for message."""

import os
import random
import stat
import subprocess

import pytest

from genie_tui.engine.scan.protocol import NAMES_AT_ONCE
from genie_tui.engine.system.commands import python_child
from tests.support.workers import BUILDS, compiled, transcript

PYTHON = python_child("genie_tui.engine.scan.worker")
LETTERS = [
    *(bytes([letter]) for letter in b"aabbcc..--]![*? \n\\"),
    *(letter.encode() for letter in "é日😀"),
    # Not UTF-8: stray bytes, a cut character, an overlong one, a surrogate, and one past the last.
    *(b"\xff", b"\x80", b"\xe6\x97", b"\xc0\xaf", b"\xed\xb2\x80", b"\xf4\x90\x80\x80"),
]
WILD = ["*", "*", "?", "[a-c]", "[!a]", "[]é-日]", "[!]]", "[a-]", "[c-a]", "[", "[!"]
TIMES = [-(1 << 31), -1, 0, 999, 1000, 1001, 3000, 5001, 1 << 31, 1 << 33]
EDGES = [-5, 1000, 3000, 5000, 1 << 32]


@pytest.fixture(params=BUILDS)
def native(request, tmp_path_factory):
    return compiled(tmp_path_factory, request.param)


def some_name(chance):
    name = os.fsdecode(b"".join(chance.choices(LETTERS, k=chance.choice([1, 2, 2, 3, 5, 60]))))
    return name if name.strip(".") else "dots"


def some_glob(chance, names):
    """Mostly a real name with parts of it made wild, so that it matches something."""
    parts = list(chance.choice(names))[:8]
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(parts))
        parts[at : at + chance.randrange(3)] = [chance.choice(WILD)]
    return "".join(parts)


def some_tree(chance, top):
    folders, files = [top], []
    for _ in range(250):
        path = os.path.join(chance.choice(folders[-chance.choice([1, 3, 99]) :]), some_name(chance))
        kind = chance.choice(["folder"] * 3 + ["file"] * 4 + ["link", "hard", "socket", "pipe"])
        if os.path.lexists(path) or len(os.fsencode(path)) > 3000:
            continue
        if kind == "folder":
            os.mkdir(path)
            folders.append(path)
            continue
        if kind == "link":
            os.symlink(chance.choice(folders), path)
        elif kind == "hard" and files:
            os.link(chance.choice(files), path, follow_symlinks=False)
        elif kind in ("socket", "pipe"):
            os.mknod(path, stat.S_IFSOCK if kind == "socket" else stat.S_IFIFO)
        else:
            with open(path, "wb") as file:
                file.write(bytes(chance.choices([0, 1, 9000, 1 << 20], [9, 9, 9, 1])[0]))
                file.truncate(chance.choice([file.tell(), file.tell(), 1 << 40]))
        files.append(path)
    for path in [*files, *reversed(folders[1:])]:
        os.utime(path, (0, chance.choice(TIMES)), follow_symlinks=False)
        if os.geteuid() == 0 and chance.random() < 0.3:
            os.lchown(path, chance.choice([1, 70_000, 4_000_000_000]), 0)
    return folders, files


@pytest.mark.parametrize("seed", range(12))
def test_any_tree_and_any_orders(native, machine, seed):
    chance, top = random.Random(seed), str(machine.folder("/data"))
    folders, files = some_tree(chance, top)
    names = [os.path.basename(path) for path in folders + files]
    telling, wanted = ([some_glob(chance, names) for _ in range(count)] for count in (30, 3))
    exclude = [some_glob(chance, names) + "b", f"*/{chance.choice(names)}/?"][: seed % 3]
    orders = (EDGES, chance.sample(files, 3) + folders[-2:], telling, exclude, wanted)
    jobs = [(top, chance.sample(os.listdir(top), seed % 2)), (top + "/gone", []), (files[0], [])]
    shut = folders[-6:-3]
    for folder, mode in zip(reversed(shut), (0o000, 0o444, 0o111), strict=True):
        os.chmod(folder, mode)
    try:
        budget = chance.choice([1, 40, 2500])
        expected = transcript(PYTHON, orders, jobs, budget)
        assert transcript(native, orders, jobs, budget) == expected
    finally:
        for folder in shut:
            os.chmod(folder, 0o755)
    assert sum(len(extra[2]) for answer in expected for extra in answer[1])


def test_paths_longer_than_the_kernel_takes(native, machine):
    top = machine.folder("/deep")
    subprocess.run(["mkdir", "-p", "/".join(["é" * 100] * 90), "/".join(["d"] * 3000)], cwd=top, check=True)
    try:
        asked = (EDGES, [], ["é*"], [], []), [(str(top), [])], 150
        answers = transcript(native, *asked)
        assert answers == transcript(PYTHON, *asked)
        assert sum(row[0] >= 0 for answer in answers for row in answer[0]) == 3090
    finally:
        subprocess.run(["rm", "-rf", top], check=True)  # pytest's own clean-up would recurse


@pytest.mark.root
def test_a_folder_that_is_read_in_parts(machine, tmp_path_factory):
    top, native = machine.mount("/many", size="1M"), compiled(tmp_path_factory, "sanitized")
    subprocess.run(f"seq -f %g.db {NAMES_AT_ONCE + 50} | xargs touch", shell=True, cwd=top, check=True)
    asked = (EDGES, [], ["*.db", "7.db"], [], ["1?.db"]), [(str(top), [])], 10
    answers = transcript(native, *asked)
    assert answers == transcript(PYTHON, *asked)
    assert answers[0][0][0][4] == NAMES_AT_ONCE + 50
