"""Find the git clones, probe them side by side, and put each through the gate."""

import glob
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.clones import gate
from genie_tui.engine.rules.clones.evidence import Evidence
from genie_tui.engine.rules.clones.places import (
    Place,
    all_places,
    in_temp,
    is_ours_to_judge,
    neighbours,
    protection,
)
from genie_tui.engine.rules.clones.probe import probe
from genie_tui.engine.rules.clones.uses import read_uses
from genie_tui.engine.rules.context import Context
from genie_tui.engine.system.git.refs import alternates
from genie_tui.engine.system.git.remote import Remotes
from genie_tui.engine.system.git.run import Repository, locate, locate_bare
from genie_tui.engine.system.paths import lineage, within
from genie_tui.engine.text import show

_AT_ONCE = 8  # most of the time goes in waiting for remotes


def find(context: Context) -> Iterator[Ruling | Note]:
    known = all_places(context)
    clones: dict[str, Place] = {}
    for place in (p for p in known if context.wants(p.path) and is_ours_to_judge(context, p.path)):
        if entry := protection(place):
            yield _protected(place.path, entry)
        elif not place.repository.worktree:
            yield _bare(place.path)
        # A repository inside a clone is probed with it, and needs a ruling only if it is named itself.
        elif place.root or not (context.proposing and any(path in clones for path in lineage(place.path))):
            clones[place.path] = place
    if clones:
        yield from _gated(context, list(clones.values()), known)


def _gated(context: Context, clones: list[Place], known: list[Place]) -> Iterator[Ruling]:
    remotes = Remotes(context.host, context.stop)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        probes = [pool.submit(probe, context, place, remotes, _network(context, place)) for place in clones]
        uses = read_uses(context)
        others = [*(place.repository for place in known), *neighbours(context)]
        gathered = [future.result() for future in probes]
    borrowed = _borrowed(others, gathered)
    for place, evidence in zip(clones, gathered, strict=True):
        if entry := protection(place, [part.path for part in evidence.parts]):
            yield _protected(place.path, entry)
            continue
        borrowers = {
            who for who, what in borrowed if within(what, place.path) and not within(who, place.path)
        }
        evidence = replace(evidence, borrowers=tuple(sorted(borrowers)), uses=uses.of(place))
        yield gate.decide(evidence, _terms(context, place))


def _network(context: Context, place: Place) -> bool:
    """Whether a removal may rest on this ruling, so that it is worth waiting for a server."""
    return bool(place.root) or not context.proposing or in_temp(context, place.path)


def _borrowed(others: Iterable[Repository], gathered: list[Evidence]) -> set[tuple[str, str]]:
    """Each repository that borrows objects, with the folder that it borrows from."""
    parts = [part for evidence in gathered for part in evidence.parts]
    folders = {remote.folder for part in parts for remote in part.remotes if remote.folder}
    repositories = {*others, *filter(None, (locate(folder) or locate_bare(folder) for folder in folders))}
    modules = [path for one in repositories for path in glob.glob(f"{glob.escape(one.git_dir)}/modules/*")]
    repositories |= set(filter(None, map(locate_bare, modules)))
    borrowed = {(part.path, source) for part in parts for source in part.borrows_from}
    return borrowed | {(one.path, source) for one in repositories for source in alternates(one)}


def _terms(context: Context, place: Place) -> gate.Terms:
    settings, because = place.settings, ""
    if not place.root and within(place.path, os.path.realpath(settings.git_clones_path)):
        because = "it is hidden or deep in git_clones_path, so it is never removed unasked"
    elif not place.root:
        because = "it is outside git_clones_path, so it is never removed unasked"
    elif not context.host.managed_homes and "git_clones_path" not in settings.chosen:
        because = f"set git_clones_path to {show(place.root)} to let --clean remove such clones"
    return gate.Terms(
        context.now, settings.git_clone_max_age_days, settings.git_clones_verify_remote, because
    )


def _protected(path: str, entry: str) -> Ruling:
    reason = f"git_clones_protected names it ({show(entry)})"
    return Ruling(path, Kind.CLONE, Verdict.NEVER, (reason,), "Take it out of git_clones_protected first.")


def _bare(path: str) -> Ruling:
    reason = f"{show(os.path.basename(path))} is a bare repository, and may be someone's remote"
    return Ruling(
        path, Kind.CLONE, Verdict.GUARDED, (reason,), "History that was pushed only here is gone for good."
    )
