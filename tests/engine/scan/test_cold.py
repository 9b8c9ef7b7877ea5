"""The bulk read of ext4, on real volumes that are mounted afresh so that nothing of them is cached."""

import os
import random
import subprocess
from contextlib import suppress
from pathlib import Path
from threading import Event

import pytest

from genie_tui.engine.scan import ext4
from genie_tui.engine.system.mounts import read_mounts
from tests.support.machine import MIB
from tests.support.scans import du, total

pytestmark = pytest.mark.root


class Disk:
    def __init__(self, machine, options, folders):
        self.point, self.image = machine.folder("/disk"), machine.mount("/images", size="700M") / "disk"
        subprocess.run(["mkfs.ext4", "-q", "-T", "default", *options, self.image, "600M"], check=True)
        self.attach("rw")
        made = [f"{number % 30}/{number}" for number in range(folders)]
        # Two of them grow side by side, so that each gets a tree of extents.
        files = [f"{wide}/{number:060}" for number in range(600) for wide in "01"]
        for command, names in (("mkdir -p", made), ("touch", files + [f"{folder}/file" for folder in made])):
            subprocess.run(
                ["xargs", *command.split()], input=" ".join(names), text=True, cwd=self.point, check=True
            )

    def attach(self, mode):
        self.device = subprocess.check_output(["losetup", "--find", "--show", self.image], text=True).strip()
        subprocess.run(["mount", "-o", mode, self.device, self.point], check=True)
        subprocess.run(["losetup", "--detach", self.device], check=True)  # once it is unmounted

    def forget(self):
        """On a new device, since another test's mount namespace may keep the old one mounted."""
        subprocess.run(["mount", "-o", "remount,ro", self.point], check=True)
        subprocess.run(["umount", self.point], check=True)
        self.attach("ro")

    def cost(self, work):
        """What `work` returns, and the read requests and bytes that it takes."""
        counts = Path("/sys/block", os.path.basename(self.device), "stat")
        before, result, after = counts.read_text().split(), work(), counts.read_text().split()
        return result, int(after[0]) - int(before[0]), 512 * (int(after[2]) - int(before[2]))

    def fetch(self):
        return ext4.fetch_metadata(read_mounts().holding(str(self.point)), Event())


@pytest.fixture
def disk(machine):
    made = []
    yield lambda *options, folders=600: made.append(Disk(machine, options, folders)) or made[-1]
    for one in made:
        subprocess.run(["umount", "-l", one.point], check=False)


@pytest.mark.parametrize(
    "options",
    [
        "-O 64bit",
        "-O ^64bit,^flex_bg,^metadata_csum -I 128",
        "-O bigalloc -C 16384",
        "-O inline_data",
        "-O meta_bg,^resize_inode -b 1024",
        "-O ^extent,^64bit",
    ],
)
def test_the_bulk_read_saves_most_requests_on_every_layout(disk, options):
    volume = disk(*options.split())
    volume.forget()
    expected, alone, _ = volume.cost(lambda: du(volume.point))
    volume.forget()
    size, together, _ = volume.cost(lambda: volume.fetch() and du(volume.point))
    assert size == expected
    assert together <= alone / (1 if "bigalloc" in options else 4)  # its folders lie too far apart to merge


def test_a_cold_scan_reads_in_bulk_and_a_warm_or_partial_one_does_not(machine, disk, monkeypatch):
    volume = disk(folders=9000)
    volume.forget()
    expected, their_requests, their_bytes = volume.cost(lambda: du(volume.point))
    volume.forget()
    size, requests, read = volume.cost(lambda: total(machine, volume.point))
    assert size == expected
    assert requests <= their_requests / 4
    assert read <= 2 * their_bytes
    fetched = []
    monkeypatch.setattr(ext4, "fetch_metadata", lambda *asked: fetched.append(asked))
    assert total(machine, volume.point) == expected
    volume.forget()
    assert total(machine, volume.point / "3") == du(volume.point / "3")
    assert not fetched


def test_it_takes_no_more_than_a_third_of_the_spare_memory(disk, monkeypatch):
    volume = disk()
    volume.forget()
    monkeypatch.setattr(ext4, "spare_memory", lambda: 3 * MIB)
    finished, _, read = volume.cost(volume.fetch)
    assert not finished
    assert MIB / 2 < read <= MIB + 4096


def test_damaged_metadata_only_ends_the_hint(disk):
    volume, chance, doubts = disk(folders=50), random.Random(1), 0
    volume.forget()
    with open(volume.image, "r+b", buffering=0) as image:
        for _ in range(1500):
            at = chance.choice([1024, 1024, 1024 + 240, 4096]) + chance.randrange(104)
            sound = os.pread(image.fileno(), 1, at)
            os.pwrite(image.fileno(), bytes([chance.choice([0, 1, 255, chance.randrange(256)])]), at)
            doubts += 1
            with suppress(ext4.Doubt):
                ext4.Device(image.fileno(), 16 * MIB, Event()).fetch()
                doubts -= 1
            os.pwrite(image.fileno(), sound, at)
    assert 50 < doubts < 1400
