"""The flags, and which of them go together."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from genie_tui import __version__
from genie_tui.engine.errors import BadInput

COMBINABLE = ("assess", "clean", "discover", "analyze")
"""In the order in which they run: space is freed before anything is written."""
MODES = (
    *COMBINABLE,
    *("du", "remove", "trim", "offload", "investigate", "history", "maintain", "schedule"),
    *("export", "completion"),
)
_TAKE_NO_PATH = {"remove", "trim", "offload", "history", "maintain", "schedule", "completion"}
_ONLY_WITH = {
    "accept_loss": ("remove", "trim", "offload"),
    "to": ("offload",),
    "report": ("investigate",),
    "commit": ("maintain",),
    "archive_skill": ("maintain",),
    "restore_skill": ("maintain",),
    "tier": ("browse", *COMBINABLE),
    "free": ("browse", "assess", "clean"),
    "imported": ("browse", "du", "export"),
}
_SHORT = {"export": "-o", "imported": "-f"}

_USAGE = "genie [PATH] [mode] [options]"
_ABOUT = """\
Disk triage for a full Linux box. With no mode, opens the browser on PATH or on
the fullest volume; with no terminal, prints --assess instead."""
_EXAMPLES = """\
examples:
  genie --demo                     practise on a throwaway mess
  genie                            browse the fullest volume; p lists proposals
  genie --clean --dry-run          list what --clean would do
  genie --clean --free 5G          free 5 GiB in the safest way
  genie --clean --tier 1           the line for cron
  genie --remove /srv/old.iso      remove one exact path
  genie --trim /var/log/app.log    cut the middle out of a log that is in use
  genie --investigate /            why df and du disagree, and what is growing
  genie --history last             every file that the last run removed

exit codes:
  0 done, or nothing to do         2 bad arguments or settings; nothing changed
  1 an item or a check failed      3 refused; nothing changed"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message} (see genie --help)")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="genie",
        usage=_USAGE,
        description=_ABOUT,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument("path", nargs="?", metavar="PATH", help=argparse.SUPPRESS)

    add = parser.add_argument_group("look (changes nothing)").add_argument
    add("--du", action="store_true", help="one level, biggest first, with classes")
    add("--assess", action="store_true", help="what is big, what can go, what stays and why")
    add("--analyze", action="store_true", help="database statistics; PATH is a database or a folder")
    add("--investigate", action="store_true", help="where the space went, and what is growing")
    add("--report", metavar="FILE", help="with --investigate: append a Markdown audit")
    add("--history", nargs="?", const="", metavar="RUN", help="past runs; with RUN or last, its files")
    add("-o", dest="export", metavar="FILE", help="export a scan in ncdu's format (- for stdout)")
    add("-f", dest="imported", metavar="FILE", help="browse an exported scan (- for stdin)")
    add("--demo", action="store_true", help="work on a throwaway mess instead of this machine")

    add = parser.add_argument_group("free space").add_argument
    add("--clean", action="store_true", help="run the safe items, then verify")
    add("--tier", type=int, choices=(1, 2, 3), help="up to this tier (default 2; 3 adds analysis)")
    add("--free", metavar="SIZE", help="only the safest set that frees this much")
    add("--remove", action="append", metavar="PATH", help="remove this exact path; repeatable")
    add("--accept-loss", action="append", metavar="PATH", help="accept the loss of a guarded path")
    add("--trim", action="append", metavar="PATH", help="keep a log's first 1 MiB and last 10 MiB")
    add("--offload", action="append", metavar="PATH", help="move a path into a verified archive")
    add("--to", metavar="DIR", help="with --offload: a folder on another volume")

    add = parser.add_argument_group("look after an agent").add_argument
    add("--discover", action="store_true", help="create or update FILESYSTEM.md")
    add("--maintain", action="store_true", help="the daily self-check of each home")
    add("--commit", action="store_true", help="with --maintain: commit the workspace locally")
    add("--archive-skill", metavar="NAME", help="with --maintain: move a skill to .archive")
    add("--restore-skill", metavar="NAME", help="with --maintain: bring a skill back")
    add("--schedule", choices=("cron", "systemd", "hermes"), help="print the weekly and daily jobs")

    add = parser.add_argument_group("options").add_argument
    add("--dry-run", action="store_true", help="show what would happen, and write nothing")
    add("--read-only", action="store_true", help="refuse every change")
    add("--yes", action="store_true", help="do not ask")
    add("--json", action="store_true", help="print one JSON object")
    add("--config", metavar="FILE", help="read these settings last")
    add("--hermes-home", metavar="DIR", help="the Hermes root (default ~/.hermes)")
    add("--profile", metavar="NAME", help="the active Hermes profile")
    add("--completion", choices=("bash", "zsh"), help="print a shell completion script")
    add("--version", action="version", version=f"genie {__version__}", help="print the version")
    add("-h", "--help", action="help", help="print this help")
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The arguments, with `modes` in the order in which they run and `free` in bytes. Raises `BadInput`."""
    args = build_parser().parse_args(argv)
    args.modes = [mode for mode in MODES if _given(args, mode)] or ["browse"]
    first = args.modes[0]
    if len(args.modes) > 1 and not set(args.modes) <= set(COMBINABLE):
        raise BadInput(f"{' and '.join(map(_flag, args.modes))} cannot be used together")
    for option, modes in _ONLY_WITH.items():
        if _given(args, option) and set(args.modes).isdisjoint(modes):
            flags = " or ".join(_flag(mode) for mode in modes if mode != "browse")
            raise BadInput(f"{_flag(option)} goes with {flags}")
    if args.path is not None and first in _TAKE_NO_PATH:
        again = f"; repeat {_flag(first)} for each path" if first in ("remove", "trim", "offload") else ""
        raise BadInput(f"{_flag(first)} takes no separate PATH{again}")
    if first == "offload" and not args.to:
        raise BadInput("--offload needs --to DIR")
    for name, value in vars(args).items():
        if name != "history" and (value == "" or (isinstance(value, list) and "" in value)):
            raise BadInput(f"{'PATH' if name == 'path' else _flag(name)} is empty")
    if args.free is not None:
        from genie_tui.engine.text import parse_size

        args.free = parse_size(args.free)
    return args


def _given(args: argparse.Namespace, name: str) -> bool:
    return getattr(args, name) not in (None, False)


def _flag(name: str) -> str:
    return _SHORT.get(name) or "--" + name.replace("_", "-")
