"""What one path is, from where it lies and what it is called. What lies inside it is `judge`'s business."""

import os
import stat
from dataclasses import replace

from genie_tui.engine import telltales
from genie_tui.engine.catalog.places import Match
from genie_tui.engine.model import Action, Kind, Ruling, Verdict
from genie_tui.engine.rules.judge import files as names
from genie_tui.engine.rules.judge.build_output import how_to_rebuild
from genie_tui.engine.rules.judge.claims import Claims
from genie_tui.engine.rules.judge.view import Marks, View
from genie_tui.engine.system.paths import lineage, look, read_head, within
from genie_tui.engine.text import show

UNKNOWN = "no rule knows it"
_CACHE_TAG = b"Signature: 8a477f597d28d172789f06886806bc55"
_GONE = "Not known to be regenerable: gone for good."
_OPEN_IT = "Open it and remove what is inside."


def strictest(*rulings: Ruling | None) -> Ruling | None:
    """The first of the strictest."""
    return max(filter(None, rulings), key=lambda ruling: ruling.verdict.strictness, default=None)


def recognise(path: str, view: View, claims: Claims, action: Action = Action.DELETE) -> Ruling:
    matches = _matches(path, view)
    place = _place(path, matches, action)
    if place and place.verdict is Verdict.NEVER:
        return place
    if fixed := _fixture(path, view):
        return fixed
    info, claim = look(path), claims.at(path, action)
    is_folder = info is not None and stat.S_ISDIR(info.st_mode)
    marks = view.marks_above(path if is_folder else os.path.dirname(path))
    cover = _cover(path, matches, marks, view, claims)
    if server := _server_data(path, cover, marks):
        return server
    if cover:
        return _covered(path, cover, claim)
    vital = names.vital(path, info, view, marks)
    if claim and claim.verdict is Verdict.AUTO:  # the rule's evidence outranks a place's general caution
        backup = names.backup(path, view) if claim.kind is Kind.TEMP else None
        return strictest(claim, vital, backup) or claim
    by_name = claim or (_clone(path, view) if is_folder else None)
    by_name = by_name or names.backup(path, view) or names.ordinary(path, info)
    return strictest(vital, by_name, place) or Ruling(path, Kind.OTHER, Verdict.OWNER, (UNKNOWN,), _GONE)


def named(ruling: Ruling, view: View) -> Ruling:
    """The ruling with its product, and with a name in place of a hash where a product knows one."""
    if ruling.action is not Action.COMMAND:
        for product in view.products:
            if what := product.describe(view, ruling.path):
                return replace(ruling, product=ruling.product or product.name, what=what)
    return ruling


def _matches(path: str, view: View) -> list[Match]:
    """The known places that a path is in, also by way of a link in an agent's home."""
    matches = view.places.matches(path)
    if not any(match.anchored and match.place.verdict is not Verdict.OWNER for match in matches):
        for link in view.home_links_above(path)[:1]:
            for match in view.places.matches(link.path + path[len(link.target) :]):
                inner = match.path[len(link.path) :] if within(match.path, link.path) else ""
                matches.append(replace(match, path=link.target + inner))
    return matches


def _place(path: str, matches: list[Match], action: Action) -> Ruling | None:
    """The nearest place. A bare name can make a place stricter, but never milder."""
    nearest = [
        next((m for m in reversed(matches) if m.anchored is anchored), None) for anchored in (False, True)
    ]
    rulings = []
    for match in filter(None, nearest):
        if action is Action.TRIM and match.place.may_trim(path):
            return Ruling(path, Kind.LOG, Verdict.OWNER, ("a container's log",), "")
        ruling = match.place.ruling(path)
        rulings.append(ruling if match.path == path else replace(ruling, category=""))
    return strictest(*rulings)


def _fixture(path: str, view: View) -> Ruling | None:
    """What the machine needs where it is."""
    host = view.host

    def never(why: str, instead: str) -> Ruling:
        return Ruling(path, Kind.PROTECTED, Verdict.NEVER, (why,), instead)

    if not within(path, host.root):
        return never(f"outside {show(host.root)}", "This genie works only inside that folder.")
    if path in host.user_homes or path == host.home:
        return never("a home folder", _OPEN_IT)
    at_top = os.path.dirname(path) == host.root
    if path == host.root or (at_top and os.path.isdir(path)):
        return never("a top-level folder", _OPEN_IT)
    if path in view.swap:
        return never("a swap file", "Turn it off with swapoff and take it out of /etc/fstab first.")
    if not view.installation.isdisjoint(lineage(path)):
        return never("part of genie's own installation or records", "genie needs it to run.")
    if view.may_be_packaged(path):
        if view.packaged is None:
            loss = "A package may stop working."
            return Ruling(
                path, Kind.PROTECTED, Verdict.GUARDED, ("the package manager did not answer",), loss
            )
        if path in view.packaged:
            return never("the package manager owns it", "Remove its package, or only what is inside it.")
    return None


def _cover(path: str, matches: list[Match], marks: Marks, view: View, claims: Claims) -> Ruling | None:
    """The outermost folder, at or above a path, whose ruling speaks for all that is in it."""
    folders = list(lineage(path))[::-1]
    if home := view.host.home_of(path):  # an agent's home is live, whatever it lies in
        folders = folders[folders.index(home.path) + 1 :]
    places = {match.path: match.place for match in matches if match.place.whole}
    roots = {*view.backup_roots, *(at for at, place in places.items() if place.kind is Kind.BACKUP)}
    root = None
    for folder in folders:
        claim = claims.at(folder)
        if claim and claim.whole and (folder == path or claim.kind is not Kind.CLONE):
            return claim
        root = root or (folder if folder in roots else None)
        if root or claim:
            continue  # a cache in a backup is part of the backup, and a rule's look outranks a name
        if cache := places[folder].ruling(folder) if folder in places else _cache(folder, marks, view):
            return cache
    own = claims.at(path)
    if root is None or root == path or (own and own.kind is not Kind.TEMP):
        return None
    why, loss = "in a backup folder, and not proven to be covered", names.ONLY_COPY
    member = folders[folders.index(root) + 1]
    return Ruling(member, Kind.BACKUP, Verdict.GUARDED, (why,), loss, whole=True)


def _covered(path: str, cover: Ruling, claim: Ruling | None) -> Ruling:
    if cover.path == path:
        return cover
    why = (f"in {show(os.path.basename(cover.path))}", *cover.reasons)
    inherited = replace(
        cover, path=path, reasons=why, action=Action.DELETE, proposed=False, series="", category=""
    )
    if cover.verdict is Verdict.AUTO and cover.kind is not Kind.CACHE:  # the proof was for all of it
        inherited = replace(inherited, verdict=Verdict.OWNER)
    return strictest(claim, inherited) or inherited


def _cache(folder: str, marks: Marks, view: View) -> Ruling | None:
    """Build output that a project file can rebuild, or a folder that says it is a cache."""
    if folder.rpartition("/")[2] in telltales.BUILD_OUTPUT and (how := how_to_rebuild(folder)):
        return Ruling(folder, Kind.CACHE, Verdict.OWNER, ("build output",), how, "Build output", whole=True)
    # People also tag a whole home or volume, only to keep it out of their backups.
    if (folder, "CACHEDIR.TAG") not in marks or view.is_wide(folder):
        return None
    if read_head(os.path.join(folder, "CACHEDIR.TAG"), len(_CACHE_TAG)) != _CACHE_TAG:
        return None
    why, how = "tagged CACHEDIR.TAG", "The program that tagged it makes it again when needed."
    return Ruling(folder, Kind.CACHE, Verdict.OWNER, (why,), how, "Other caches", whole=True)


def _server_data(path: str, cover: Ruling | None, marks: Marks) -> Ruling | None:
    """A server's files under a backup or a cache are a copy; a server that used them would hold them."""
    for folder, mark in marks:
        if (server := telltales.SERVER_MARKS.get(mark)) and not (cover and within(folder, cover.path)):
            instead = f"Shrink it from inside {server}; removing its files corrupts the database."
            return Ruling(path, Kind.LIVE_DB, Verdict.NEVER, (f"{server}'s data folder",), instead)
    return None


def _clone(path: str, view: View) -> Ruling | None:
    """A clone that the gate has not been asked about."""
    if not view.exists(path, ".git"):
        return None
    loss = "Work that was never pushed is gone for good."
    return Ruling(path, Kind.CLONE, Verdict.GUARDED, ("a git clone, not proven to be pushed",), loss)
