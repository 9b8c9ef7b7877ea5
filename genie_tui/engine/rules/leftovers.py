"""Build output, tagged caches and crash dumps, wherever a scan came across them."""

import os
from collections.abc import Iterator
from dataclasses import replace

from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.evidence import Claims, Evidence
from genie_tui.engine.rules.recognise import recognise
from genie_tui.engine.session import Session
from genie_tui.engine.signs import BUILD_OUTPUT
from genie_tui.engine.system.git.run import tracks_anything

_TRACKED = "It may hold changes that exist nowhere else."


def find(context: Context) -> Iterator[Ruling | Note]:
    evidence = Evidence(Session(context.host, context.settings, memo=context.memo), context.processes)
    paths = (path.removesuffix("/CACHEDIR.TAG") for path in context.found)
    known = {os.path.realpath(match.path) for match in evidence.places.existing if match.place.category}
    for path in (path for path in dict.fromkeys(paths) if path not in known):  # uv and cargo tag theirs too
        built = os.path.basename(path) in BUILD_OUTPUT
        if not (built or context.proposing) or not context.wants(path):
            continue
        ruling = recognise(path, evidence, Claims())
        if not ruling.category or ruling.verdict is not Verdict.OWNER:
            continue
        if built and (tracked := tracks_anything(context.host, path, context.stop)) is not False:
            why = "git tracks files in it" if tracked else "git could not say whether it tracks files in it"
            yield Ruling(path, Kind.OTHER, Verdict.OWNER, (why,), _TRACKED)
        else:
            yield replace(ruling, proposed=True)
