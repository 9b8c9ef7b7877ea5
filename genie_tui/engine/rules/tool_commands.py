"""What the tools' rules share: finding a tool, asking it for a preview, and wording the offer."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.model import Action, Command, Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.hooks import Found
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system import commands
from genie_tui.engine.system.git.remote import owner_environment
from genie_tui.engine.system.paths import look, within
from genie_tui.engine.text import plain, show

CATEGORY = "Tools' own clean-ups"
PREVIEW_TIME_LIMIT = 20.0


class NotOffered(GenieError):
    """There is space to free, but the tool cannot be used. The message is the whole report line."""


def wanted_store(view: View, path: str) -> str | None:
    """The resolved path, if it exists on this host and was asked about."""
    store = os.path.realpath(path)
    return store if within(store, view.host.root) and look(store) and view.wants(store) else None


def installed(view: View, name: str, store: str) -> str:
    """A program's full path. Raises `NotOffered`."""
    if program := commands.find_program(name, view.host.search_path):
        return program
    raise NotOffered(f"{name} is not installed, so its clean-up of {show(store)} is not offered")


def preview(view: View, argv: Sequence[str], cwd: str = "/", user: int | None = None) -> Any:
    """The JSON that a read-only command prints. Raises `NotOffered`."""
    env = owner_environment(view.host, view.host.uid if user is None else user)
    done = commands.run(argv, env=env, timeout=PREVIEW_TIME_LIMIT, cwd=cwd, user=user, stop=view.stop)
    try:
        if done.ok:
            return json.loads(done.stdout)
    except (ValueError, RecursionError):
        pass
    why = "its output is not JSON" if done.ok else plain(done.complaint)
    where = "" if cwd == "/" else f" in {show(cwd)}"
    raise NotOffered(f"{os.path.basename(argv[0])} gave no preview{where} ({why})")


def offer(store: str, kind: Kind, command: Command, consequence: str) -> Ruling:
    return Ruling(
        store,
        kind,
        Verdict.OWNER,
        (command.preview,),
        consequence,
        CATEGORY,
        Action.COMMAND,
        proposed=True,
        command=command,
    )


def offers(tool: str, view: View, stores: Iterable[Iterable[Found]]) -> Iterator[Found]:
    """What a tool offers for each of its stores. A store that cannot be asked about costs one line."""
    for found in stores if view.proposing else ():
        try:
            yield from found
        except NotOffered as error:
            yield Note(str(error), warning=True)
        except OSError as error:
            yield Note(f"{tool}: {show(str(error.filename))} cannot be read ({cause(error)})", warning=True)
        except (LookupError, TypeError, ValueError, AttributeError):
            yield Note(f"{tool} gave a preview that genie does not understand", warning=True)
