"""Throwaway volumes, generated trees, and the stopwatch."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Measure = Callable[[], float]
SCRATCH = Path("/mnt")  # covered with memory, for this process only
_IMAGE = "GENIE_BENCH_IMAGE"  # the descriptor of a nameless file on the real disk


@dataclass(frozen=True)
class Bench:
    genie: list[str]
    path: str
    runs: int
    scale: float

    def scaled(self, count: int) -> int:
        return max(10, int(count * self.scale))


@contextmanager
def isolated(genie: list[str], path: str, runs: int, scale: float) -> Iterator[Bench]:
    """Start again in a mount namespace of our own, where nothing that exists can be changed."""
    if os.geteuid():
        sys.exit("bench: needs root, to make its own volumes")
    if not shutil.which(genie[0]):
        sys.exit(f"bench: {genie[0]}: no such program; name it with --genie")
    if _IMAGE not in os.environ:
        image = os.open("/var/tmp", os.O_TMPFILE | os.O_RDWR, 0o600)
        os.set_inheritable(image, True)
        os.environ[_IMAGE] = str(image)
        os.execvp("unshare", ["unshare", "--mount", sys.executable, *sys.argv])
    if os.readlink("/proc/self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
        sys.exit(f"bench: unset {_IMAGE}")
    for point in run("findmnt", "--list", "--noheadings", "--output", "TARGET").splitlines():
        if not point.startswith(("/proc", "/sys")):
            run("mount", "-o", "remount,bind,ro", point)
    run("mount", "-t", "tmpfs", "-o", "size=90%,mode=755", "bench", SCRATCH)
    yield Bench(genie, path, runs, scale)


def run(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def say(measure: str, result: str, target: str = "", holds: bool = True) -> None:
    print(f"| {measure} | {result} | {target}{'' if holds else ': **missed**'} |", flush=True)


def say_growth(what: str, small: float, large: float) -> None:
    result = f"{small:.2f} s and {large:.2f} s: {large / small:.1f} times"
    say(what, result, "at most 12 times", large <= 12 * small)


def medians(runs: int, contenders: dict[str, Measure]) -> dict[str, float]:
    """Each contender in turn, round after round, so that a noisy moment hits them all alike."""
    rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(runs)]
    return {name: statistics.median(one[name] for one in rounds) for name in contenders}


def timed(argv: list[str], before: Callable[[], object] = lambda: None, home: Path | None = None) -> Measure:
    environ = os.environ | ({"HOME": str(home), "XDG_STATE_HOME": str(home / "state")} if home else {})

    def measure() -> float:
        before()
        started, quiet = time.perf_counter(), subprocess.DEVNULL
        ran = subprocess.run(argv, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, env=environ)
        if ran.returncode and b"genie: " in ran.stderr:  # du and its peers fail for any file that vanishes
            sys.exit(f"bench: {' '.join(argv)}\n{ran.stderr.decode(errors='replace')}")
        return time.perf_counter() - started

    return measure


@dataclass(frozen=True)
class Disk:
    point: Path
    device: str

    def forget(self) -> None:
        """Drop all that is cached of this volume, and of no other."""
        run("umount", self.point)
        run("blockdev", "--flushbufs", self.device)
        run("mount", "-o", "ro", self.device, self.point)

    def reads(self) -> tuple[int, int, int, int]:
        """Requests and bytes so far, the sum of their milliseconds, and the device's busy milliseconds."""
        counts = Path("/sys/block", os.path.basename(self.device), "stat").read_text().split()
        return int(counts[0]), int(counts[2]) * 512, int(counts[3]), int(counts[9])


@contextmanager
def disk(kind: str = "ext4", in_memory: bool = True) -> Iterator[Disk]:
    """If not `in_memory`, each of its requests goes to the real disk."""
    image = SCRATCH / "image" if in_memory else Path(f"/proc/{os.getpid()}/fd/{os.environ[_IMAGE]}")
    point = SCRATCH / "volume"
    point.mkdir(exist_ok=True)
    run("truncate", "-s", "0", image)
    run("truncate", "-s", "40G" if in_memory else "2G", image)
    options = ["-E", "lazy_itable_init=1,lazy_journal_init=1,assume_storage_prezeroed=1"] * (kind == "ext4")
    options += ["-N", "400000"] * (kind == "ext4" and not in_memory)
    run(f"mkfs.{kind}", "-q", *options, image)
    device = run("losetup", "--find", "--show", f"--direct-io={'off' if in_memory else 'on'}", image).strip()
    if in_memory:
        image.unlink()
    with open(device, "rb"):
        run("losetup", "--detach", device)  # takes effect at the last close, so also if this is killed
        try:
            run("mount", device, point)
            yield Disk(point, device)
        finally:
            subprocess.run(["umount", "--lazy", point], check=False)


def fill(folder: Path, names: list[str], content: bytes = b"", days: float = 0) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fd, then = os.open(folder, os.O_RDONLY), time.time() - days * 86400
    for name in names:
        made = os.open(name, os.O_WRONLY | os.O_CREAT, 0o644, dir_fd=fd)
        if content:
            os.write(made, content)
        if days:
            os.utime(made, (then, then))
        os.close(made)
    os.close(fd)


def build(top: Path, folders: int, files: int, content: bytes = b"", days: float = 0) -> str:
    names = [f"file-{number}.dat" for number in range(files)]
    for number in range(folders):
        fill(top / f"{number // 100}" / f"{number}" if folders > 1 else top, names, content, days)
    run("sync", "--file-system", top)
    return str(top)


def age(top: Path, folders: int) -> None:
    """Six generations of folders, each grown among the earlier ones, after which a part is deleted."""
    chance, made = random.Random(1), [top]
    for generation in range(6):
        for number in range(folders // 6):
            recent = chance.random() < 0.8
            above = chance.choice(made[-30:] if recent else made)
            made.append((above if len(above.parts) < 14 else top) / f"d{generation}-{number}")
            count = min(2000, int(4 * chance.paretovariate(1.3)) - 3)
            fill(made[-1], [f"file-{at}.dat" for at in range(count)], b"x" * (number % 4 == 0))
            fill(chance.choice(made), [f"later-{generation}-{number}.log"])
        for folder in chance.sample(made, len(made) // 8):
            for file in list(folder.glob("file-*"))[::2]:
                file.unlink()
        run("sync", "--file-system", top)
