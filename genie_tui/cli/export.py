"""`-o FILE`: a scan in ncdu's format. The file appears whole, or not at all."""

import contextlib
import os
import re
import stat
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import BinaryIO

from genie_tui.cli.output import Output
from genie_tui.cli.scope import starting_point
from genie_tui.engine.errors import BadInput, GenieError, Refused, cause
from genie_tui.engine.scan.ncdu_export import Export
from genie_tui.engine.session import Session
from genie_tui.engine.system.paths import look, read_head
from genie_tui.engine.text import count, show

_AN_EXPORT = re.compile(rb"\s*\[\s*1\s*,\s*\d+\s*,\s*\{")


def run(args: Namespace, session: Session, out: Output) -> None:
    if args.imported:
        raise BadInput("-f and -o cannot be used together: both use ncdu's format, so copy the file instead")
    path, file = starting_point(session.host, args.path), args.export
    if not os.path.isdir(path):
        raise BadInput(f"{show(path)}: only a folder can be exported")
    export = Export(path, session.host.clock(), out.stop)
    if file in ("-", "/dev/stdout"):
        out.raw = True
        _to_stdout(export, out)
    elif session.rehearsing:
        out.say(f"Dry run: nothing was written. This would export {show(path)} to {show(file)}.")
    elif session.read_only:
        raise Refused("genie is read-only, so it writes no file; -o - prints the export instead")
    else:
        _to_file(export, file, session, out)
        out.data |= {"export": os.path.abspath(file), "items": export.items}
        out.say(f"Exported {count(export.items, 'item')} under {show(path)} to {show(file)}.")
    if first := export.unreadable:
        out.warn(
            f"{count(export.errors, 'path')} could not be read, such as {show(first.path)} ({first.why})"
        )


def _to_stdout(export: Export, out: Output) -> None:
    stdout = sys.stdout
    try:
        if stdout is None:
            raise OSError("it is closed")
        if sys.stdout is not sys.__stdout__:  # a Python caller has redirected it, and it takes only text
            stdout.writelines(map(os.fsdecode, export.pieces()))
            return
        # A stream of our own, so that nothing unwritten is left in sys.stdout.
        with open(stdout.fileno(), "wb", closefd=False) as stream:
            _pour(export, stream, out, quiet=out.on_terminal)
    except BrokenPipeError:
        return  # the reader has seen enough
    except OSError as error:
        raise GenieError(f"the export to stdout is incomplete: {cause(error)}") from None


def _to_file(export: Export, file: str, session: Session, out: Output) -> None:
    try:
        if os.path.exists(file) and not os.path.isfile(file):  # a pipe or a device cannot be replaced
            with open(file, "wb") as stream:
                _pour(export, stream, out)
            return
        real = os.path.realpath(file)
        _refuse_if_precious(real, session, out)
        draft = os.path.join(os.path.dirname(real), f".genie-export-{os.urandom(4).hex()}.draft")
        with _replacing(real, draft) as stream:
            _pour(export, stream, out, draft)
    except OSError as error:
        raise GenieError(f"{show(file)} was not written: {cause(error)}") from None


def _refuse_if_precious(path: str, session: Session, out: Output) -> None:
    """Replacing a file deletes it, so a slip such as `-o state.db` meets the same verdicts."""
    info = look(path)
    if info and info.st_size and not _AN_EXPORT.match(read_head(path, 64)):
        from genie_tui.engine.plan.planner import plan_paths

        plan = plan_paths(session, [path], stop=out.stop)
        for ruling in (*plan.refused, *(item.ruling for item in plan.guarded)):
            raise Refused(f"{show(path)} is not replaced by an export: {ruling.reason}")


@contextlib.contextmanager
def _replacing(path: str, draft: str) -> Iterator[BinaryIO]:
    fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        with open(fd, "wb") as stream:
            if earlier := look(path):
                with contextlib.suppress(PermissionError):  # FAT has no modes
                    os.fchmod(fd, stat.S_IMODE(earlier.st_mode))
            yield stream
            stream.flush()
            os.fsync(fd)  # some filesystems admit only now that they are full
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


def _pour(export: Export, stream: BinaryIO, out: Output, draft: str = "", quiet: bool = False) -> None:
    for number, piece in enumerate(export.pieces(draft)):
        stream.write(piece)
        if not (quiet or number % 64):
            out.progress(f"Exporting: {count(export.items, 'item')}")
    out.tell()  # clears the progress line
