"""Every rule that looks through known places. To add one, write its `find` and list it here."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from genie_tui.engine.errors import Stopped, cause
from genie_tui.engine.model import Note, Ruling
from genie_tui.engine.rules import (
    caches,
    cron_output,
    filesystem_md,
    leftovers,
    logs,
    sessions,
    temp,
    trimming,
)
from genie_tui.engine.rules.backups import finder as backups
from genie_tui.engine.rules.backups import snapshots
from genie_tui.engine.rules.clones import finder as clones
from genie_tui.engine.rules.context import Context, Finder
from genie_tui.engine.rules.tools import finder as tools
from genie_tui.engine.rules.workspaces import aioson, vellum

FINDERS: dict[str, Finder] = {
    "backups": backups.find,
    "snapshots": snapshots.find,
    "clones": clones.find,
    "logs": logs.find,
    "cron output": cron_output.find,
    "temp": temp.find,
    "caches": caches.find,
    "sessions": sessions.find,
    "leftovers": leftovers.find,
    "big logs": trimming.find,
    "aioson": aioson.find,
    "Vellum": vellum.find,
    "FILESYSTEM.md": filesystem_md.find,
    "tools": tools.find,
}
PROVERS = ("backups", "clones", "leftovers")
"""The rules that can speak for something that turns up inside another proposal."""


def run_finders(context: Context, names: Sequence[str] = ()) -> tuple[list[Ruling], list[Note]]:
    """Run the rules side by side: they mostly wait for the disk, git or a tool."""

    def run(name: str) -> list[Ruling | Note]:
        try:
            return list(FINDERS[name](context))
        except Stopped:
            raise
        except Exception as error:  # one rule's failure must not stop the others, nor propose anything
            return [
                Note(f"The rule for {name} failed and proposes nothing: {cause(error)}", True, failure=True)
            ]

    with ThreadPoolExecutor(4) as pool:
        found = [one for batch in pool.map(run, names or FINDERS) for one in batch]
    return [one for one in found if isinstance(one, Ruling)], [one for one in found if isinstance(one, Note)]
