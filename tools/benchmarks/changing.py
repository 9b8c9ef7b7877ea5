"""Removing and thinning beside rm and find, and the calls whose cost must follow their job."""

import gzip
import io
import json
import os
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.stage import Bench, build, disk, fill, medians, say, say_growth, timed


def removal(bench: Bench) -> None:
    with disk() as volume:
        doomed = volume.point / "doomed"
        commands = {
            "rm -rf": ["rm", "-rf", str(doomed)],
            "genie": [*bench.genie, "--remove", str(doomed), "--yes"],
        }
        _race(bench, "Removing", 1.5, doomed, commands, days=0)


def thinning(bench: Bench) -> None:
    with disk() as volume:
        doomed, settings = volume.point / "exports", volume.point / "config.yaml"
        settings.write_text(json.dumps({"retention": [{"path": str(doomed), "older_than_days": 14}]}))
        commands = {
            "find -delete": ["find", str(doomed), "-type", "f", "-mtime", "+14", "-delete"],
            "genie": [*bench.genie, "--clean", str(doomed), "--config", str(settings), "--yes"],
        }
        _race(bench, "Thinning", 3, doomed, commands, days=30)


def _race(
    bench: Bench, verb: str, most: float, doomed: Path, commands: dict[str, list[str]], days: int
) -> None:
    folders, home = bench.scaled(1000), doomed.with_name("home")
    home.mkdir()

    def check() -> None:
        if any(files for _, _, files in os.walk(doomed)):
            raise SystemExit(f"bench: {verb.lower()} left files in {doomed}")

    def prepare() -> None:
        check()
        build(doomed, folders, 100, b"x" * 100, days)

    took = medians(bench.runs, {name: timed(argv, prepare, home) for name, argv in commands.items()})
    check()
    (peer, theirs), (_, ours) = took.items()
    result = f"`{peer}` {theirs:.2f} s, genie {ours:.2f} s ({ours / theirs:.2f})"
    say(
        f"{verb} {100 * folders:,} files, manifest included",
        result,
        f"at most {most} times",
        ours <= most * theirs,
    )


def _growth(bench: Bench, what: str, tenth: int, prepare: Callable[[Path, int], list[str]]) -> None:
    """`prepare` fills a home with so many things, and gives genie's arguments."""
    counts = (bench.scaled(tenth), 10 * bench.scaled(tenth))
    with disk() as volume:
        homes = {count: volume.point / str(count) for count in counts}
        calls = {str(n): timed([*bench.genie, *prepare(home, n)], home=home) for n, home in homes.items()}
        say_growth(what.format(f"{counts[0]:,} and {counts[1]:,}"), *medians(bench.runs, calls).values())


def backups(bench: Bench) -> None:
    def prepare(home: Path, count: int) -> list[str]:
        (home / ".hermes").mkdir(parents=True)
        for number in range(count):
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w") as archive:
                member = tarfile.TarInfo(f"site/only-in-{number}.txt")
                member.size = 4
                archive.addfile(member, io.BytesIO(b"data"))
            day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - (number + 1) * 86400))
            fill(home / "backups", [f"site-{day}.tar.gz"], gzip.compress(packed.getvalue()), number + 1)
        (home / "settings.yaml").write_text("min_usage_percent: 0\n")  # or the roomy volume is left alone
        return ["--clean", "--dry-run", str(home), "--config", str(home / "settings.yaml")]

    _growth(bench, "`--clean --dry-run` on {} backups, of which none covers another", 200, prepare)


def skills(bench: Bench) -> None:
    def prepare(home: Path, count: int) -> list[str]:
        for number in range(count):
            text = f"---\nname: deploy-{number}\ndescription: Deploy the shop to staging host {number}\n---\n"
            fill(home / f".hermes/skills/ops/deploy-{number}", ["SKILL.md"], text.encode())
        return ["--maintain", "--dry-run"]

    _growth(bench, "`--maintain --dry-run` on {} like-worded skills", 200, prepare)


def history(bench: Bench) -> None:
    def prepare(home: Path, count: int) -> list[str]:
        timed([*bench.genie, "--remove", build(home / "doomed", count // 100, 100), "--yes"], home=home)()
        return ["--history", "last", "--json"]

    _growth(bench, "`--history last --json` after {} files", 20_000, prepare)
