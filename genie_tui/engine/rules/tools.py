"""Space that only a tool's own command should free. Each is the owner's decision."""

from collections.abc import Iterator

from genie_tui.engine.errors import cause
from genie_tui.engine.model import Note, Ruling
from genie_tui.engine.rules import tool_aioson, tool_docker, tool_lfs, tool_system
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.tool_offer import NotOffered
from genie_tui.engine.text import show


def find(context: Context) -> Iterator[Ruling | Note]:
    if not context.proposing:
        return
    searches = {
        "apt": [tool_system.apt(context)],
        "dnf": [tool_system.dnf(context)],
        "journalctl": [tool_system.journal(context)],
        "docker": [tool_docker.prunes(context)],
        "git-lfs": tool_lfs.prunes(context),
        "aioson": tool_aioson.prunes(context),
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
