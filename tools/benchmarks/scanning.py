"""`--du` beside its peers: warm, cold, and as the job grows."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
    for kind, folders in (("ext4", 24_000), ("xfs", 6000), ("btrfs", 6000)):
        with disk(kind) as volume:
            age(volume.point, bench.scaled(folders))
            title = f"Cold scan of an aged {kind} volume, {entries(volume.point):,} entries"
            commands = contenders(bench, str(volume.point))
            reads = {name: _reads(volume, argv) for name, argv in commands.items()}
            (requests, size), (du_requests, du_size) = reads["genie"], reads["du"]
            result = ", ".join(f"{name} {n:,} ({n / du_requests:.2f})" for name, (n, _) in reads.items())
            in_bytes = f"du {du_size >> 20} MiB, genie {size >> 20} MiB ({size / du_size:.2f})"
            if kind != "ext4":
                say(f"{title}: read requests; bytes", f"{result}; {in_bytes}")
                continue
            say(f"{title}: read requests", result, "at most 0.25 of du", 4 * requests <= du_requests)
            say("The same: bytes read", in_bytes, "at most twice du", size <= 2 * du_size)
            with _throttled(volume) as prefix:
                if prefix:
                    took = medians(
                        1, {n: timed([*prefix, *commands[n]], volume.forget) for n in ("du", "genie")}
                    )
                    result = f"du {took['du']:.1f} s, genie {took['genie']:.1f} s"
                    say("The same, on a disk that allows 3,000 requests a second", result)


def _reads(volume: Disk, argv: list[str]) -> tuple[int, int]:
    volume.forget()
    before = volume.reads()
    timed(argv)()
    after = volume.reads()
    return after[0] - before[0], after[1] - before[1]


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
