"""Build output, tagged caches and crash dumps, wherever a scan came across them."""

import os
from collections.abc import Iterator
from dataclasses import replace

from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.claims import Claims
from genie_tui.engine.rules.judge.recognise import recognise
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.rules.versions import in_a_version
from genie_tui.engine.system.git.run import tracks_anything
from genie_tui.engine.telltales import BUILD_OUTPUT

_TRACKED = "It may hold changes that exist nowhere else."


def find(view: View) -> Iterator[Ruling | Note]:
    paths = (path.removesuffix("/CACHEDIR.TAG") for path in view.found)
    known = {os.path.realpath(match.path) for match in view.places.existing if match.place.category}
    for path in (path for path in dict.fromkeys(paths) if path not in known):  # uv and cargo tag theirs too
        built = os.path.basename(path) in BUILD_OUTPUT
        if not (built or view.proposing) or not view.wants(path) or in_a_version(view, path):
            continue
        ruling = recognise(path, view, Claims())
        if not ruling.category or ruling.verdict is not Verdict.OWNER:
            continue
        if built and (tracked := tracks_anything(view.host, path, view.stop)) is not False:
            why = "git tracks files in it" if tracked else "git could not say whether it tracks files in it"
            yield Ruling(path, Kind.OTHER, Verdict.OWNER, (why,), _TRACKED)
        else:
            yield replace(ruling, proposed=True)
