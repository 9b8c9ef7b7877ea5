"""`--du` beside its peers: warm, cold, and as the job grows."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.browsing import peak_memory
from benchmarks.stage import Bench, Disk, age, build, disk, medians, run, say, say_growth, timed

_THROTTLES = (  # for each version of cgroups
    (Path("/sys/fs/cgroup/blkio"), "blkio.throttle.read_iops_device", "{} 3000"),
    (Path("/sys/fs/cgroup"), "io.max", "{} riops=3000"),
)


def contenders(bench: Bench, path: str) -> dict[str, list[str]]:
    commands = {
        "du": ["du", "-sx", path],
        "genie": [*bench.genie, "--du", path],
        "ncdu": ["ncdu", "-0xo", "/dev/null", path],
        "gdu": ["gdu", "-npx", path],
        "dua": ["dua", "-x", path],
        "dust": ["dust", "-x", "-d1", path],
    }
    return {name: argv for name, argv in commands.items() if shutil.which(argv[0])}


def entries(path: str | Path) -> int:
    return int(run("sh", "-c", 'du -sx --inodes "$0" || true', path).split()[0])


def warm(bench: Bench) -> None:
    title = f"Warm scan of {entries(bench.path):,} real entries"
    took = medians(
        bench.runs + 4, {name: timed(argv) for name, argv in contenders(bench, bench.path).items()}
    )
    result = ", ".join(
        f"{name} {seconds:.2f} s ({seconds / took['du']:.2f})" for name, seconds in took.items()
    )
    genie = took.pop("genie")
    say(title, result, "at most 0.7 of du", genie <= 0.7 * took["du"])
    best = min(took, key=took.__getitem__)
    result = f"{genie / took[best]:.2f} of {best}"
    say("The same, against the fastest peer", result, "at most 0.8", genie <= 0.8 * took[best])


def cold(bench: Bench) -> None:
    with disk() as volume:
        age(volume.point, bench.scaled(24_000))
        title = f"Cold scan of an aged ext4 volume of {entries(volume.point):,} entries: read requests"
        commands = contenders(bench, str(volume.point))
        costs = {name: _cost(volume, argv) for name, argv in commands.items()}
        ours, du = costs["genie"], costs["du"]
        result = ", ".join(
            f"{name} {one.requests:,} ({one.requests / du.requests:.2f})" for name, one in costs.items()
        )
        say(title, result, "at most 0.25 of du", 4 * ours.requests <= du.requests)
        result = f"du {du.bytes >> 20} MiB, genie {ours.bytes >> 20} MiB ({ours.bytes / du.bytes:.2f})"
        say("The same: bytes read", result, "at most twice du", ours.bytes <= 2 * du.bytes)
        with _throttled(volume) as prefix:
            if prefix:
                took = (
                    f"{name} {_cost(volume, prefix + commands[name]).seconds:.1f} s"
                    for name in ("du", "genie")
                )
                say("The same, on a disk that allows 3,000 requests a second", ", ".join(took))


def in_flight(bench: Bench) -> None:
    """Where there is no bulk read. On ext4 the tree is a folder, and not the whole volume."""
    for kind in ("xfs", "btrfs", "ext4"):
        with disk(kind, in_memory=False) as volume:
            (top := volume.point / "top").mkdir()
            age(top, bench.scaled(12_000))
            commands = contenders(bench, str(top))
            rounds = [
                {name: _cost(volume, commands[name]) for name in ("du", "genie")} for _ in range(bench.runs)
            ]
            typical = {name: sorted(one[name] for one in rounds)[len(rounds) // 2] for name in rounds[0]}
            result = "; ".join(
                f"{name} {one.seconds:.2f} s, with {one.waited / max(1, one.busy):.1f} requests in flight"
                for name, one in typical.items()
            )
            say(f"Cold scan of a folder of {entries(top):,} entries on {kind}", result)


class Cost(NamedTuple):
    seconds: float
    requests: int
    bytes: int
    waited: int
    busy: int


def _cost(volume: Disk, argv: list[str]) -> Cost:
    volume.forget()
    before, seconds, after = volume.reads(), timed(argv)(), volume.reads()
    return Cost(seconds, *(late - early for early, late in zip(before, after, strict=True)))


@contextmanager
def _throttled(volume: Disk) -> Iterator[list[str]]:
    """Words that run a command under the limit; none where the kernel offers no such limit."""
    number = os.stat(volume.device).st_rdev
    top, file, limit = next((one for one in _THROTTLES if one[0].is_dir()), _THROTTLES[-1])
    group = top / f"genie-bench-{os.getpid()}"
    try:
        try:
            group.mkdir()
            (group / file).write_text(limit.format(f"{os.major(number)}:{os.minor(number)}"))
            prefix = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
        except OSError:
            prefix = []
        yield prefix
    finally:
        if group.is_dir():
            group.rmdir()


def many_files(bench: Bench) -> None:
    folders = bench.scaled(100_000)
    with disk() as volume:
        whole = volume.point / "whole"
        tenth = build(whole / "tenth", folders // 10, 20)
        build(whole / "rest", folders - folders // 10, 20)
        took = medians(
            bench.runs, {path: timed([*bench.genie, "--du", path]) for path in (tenth, str(whole))}
        )
        say_growth(f"`--du` on {2 * folders:,} and {20 * folders:,} files", *took.values())
        peak = peak_memory(bench, str(whole))
        title = f"Peak memory (PSS, all processes) browsing {20 * folders:,} files in {folders:,} folders"
        say(title, f"{peak:.0f} MiB", "at most 100 MiB", peak <= 100)


def depth(bench: Bench) -> None:
    levels = (bench.scaled(1000), 10 * bench.scaled(1000))
    with disk() as volume:
        for count in levels:
            run("mkdir", "-p", f"{volume.point}/{count}/" + "level/" * count)
        took = medians(
            bench.runs, {str(n): timed([*bench.genie, "--du", f"{volume.point}/{n}"]) for n in levels}
        )
        say_growth(f"`--du` at {levels[0]:,} and {levels[1]:,} levels", *took.values())
