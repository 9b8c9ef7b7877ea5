"""Space that only a tool's own command should free. Each is the owner's decision."""

from collections.abc import Iterator

from genie_tui.engine.errors import cause
from genie_tui.engine.model import Note, Ruling
from genie_tui.engine.rules.clones.places import all_places
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.tools import aioson, docker, lfs, system
from genie_tui.engine.rules.tools.offer import NotOffered
from genie_tui.engine.text import show


def find(context: Context) -> Iterator[Ruling | Note]:
    if not context.proposing:
        return
    places = all_places(context)
    searches = {
        "apt": [system.apt(context)],
        "dnf": [system.dnf(context)],
        "journalctl": [system.journal(context)],
        "docker": [docker.prunes(context)],
        "git-lfs": lfs.prunes(context, places),
        "aioson": aioson.prunes(context, places),
    }
    for tool, stores in searches.items():
        for offers in stores:
            try:
                yield from offers
            except NotOffered as error:
                yield Note(str(error), warning=True)
            except OSError as error:
                yield Note(
                    f"{tool}: {show(str(error.filename))} cannot be read ({cause(error)})", warning=True
                )
            except (LookupError, TypeError, ValueError, AttributeError):
                yield Note(f"{tool} gave a preview that genie does not understand", warning=True)
