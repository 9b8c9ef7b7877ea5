"""Makes plans: walks each path, gathers the proofs, and has it judged."""

import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import replace
from threading import Event

from genie_tui.engine.actions.base import Target, Unsuitable
from genie_tui.engine.actions.handlers import handler_for
from genie_tui.engine.errors import BadInput, Refused, cause
from genie_tui.engine.model import Action, Kind, Ruling, Survivor, Verdict
from genie_tui.engine.plan.finders import look_at, run_finders
from genie_tui.engine.plan.model import Item, Plan, Seal, assemble
from genie_tui.engine.rules.judge.backup_names import looks_like_backup
from genie_tui.engine.rules.judge.claims import Claims
from genie_tui.engine.rules.judge.inspection import Inspection, Seen
from genie_tui.engine.rules.judge.recognise import recognise
from genie_tui.engine.rules.judge.verdict import judge
from genie_tui.engine.rules.registry import PROVERS
from genie_tui.engine.session import Session
from genie_tui.engine.system.contents import measure
from genie_tui.engine.system.paths import exact, lineage, region
from genie_tui.engine.telltales import BACKUP_FOLDERS, BUILD_OUTPUT
from genie_tui.engine.text import show


def plan_paths(
    session: Session,
    paths: Iterable[str],
    action: Action = Action.DELETE,
    destination: str = "",
    stop: Event | None = None,
) -> Plan:
    """The plan for paths that the operator named. Those that cannot go are in `Plan.refused`."""
    if action not in (Action.DELETE, Action.TRIM, Action.OFFLOAD):
        raise BadInput(f"a named path can be deleted, trimmed or offloaded; {action} is for the rules")
    planner = Planner(session, stop, destination and os.path.realpath(destination))
    walked = {path: planner.walk(path, action) for path in map(_named, paths)}
    seen = {path: one for path, one in walked.items() if isinstance(one, Seen)}
    found = [telling for path, one in seen.items() for telling in (*_telling_above(path), *one.signs)]
    claims = Claims(planner.prove(list(seen), found))
    outcomes = [planner.item(path, action, one, claims) for path, one in walked.items()]
    return _plan(outcomes)


def plan_rulings(
    session: Session, rulings: Iterable[Ruling], stop: Event | None = None, others: Iterable[Ruling] = ()
) -> Plan:
    """The plan for what rules propose. `others` are rulings on further paths, which may lie inside."""
    return _plan(Planner(session, stop).weigh(list(rulings), list(others)))


def _plan(outcomes: Sequence[Item | Ruling]) -> Plan:
    refused = [one for one in outcomes if isinstance(one, Ruling)]
    return assemble((one for one in outcomes if isinstance(one, Item)), refused)


def _named(path: str) -> str:
    if not path or "\0" in path:  # an unset shell variable must not come to mean the working folder
        raise BadInput("a path is empty, or holds a NUL")
    if ".." in path.split("/") and not os.path.lexists(path):  # `missing/..` must not become its parent
        raise Refused(f"{show(path)}: no such file or folder")
    return exact(path)


def _telling_above(path: str) -> Iterable[str]:
    """The rules need to hear of the backup or the build output that a named path is, or is part of."""
    for folder in lineage(path):
        name = os.path.basename(folder)
        if name in BACKUP_FOLDERS or name in BUILD_OUTPUT or name == ".aioson" or looks_like_backup(name):
            yield folder


class Planner:
    """One planning pass, over one look at the machine."""

    def __init__(self, session: Session, stop: Event | None = None, destination: str = "") -> None:
        self.session, self.stop, self.destination = session, stop or Event(), destination
        self.view = look_at(session, stop)
        self._seals: dict[Survivor, Seal | None] = {}

    def weigh(self, rulings: list[Ruling], others: list[Ruling]) -> list[Item | Ruling]:
        """For each ruling, its item, or the `never` that stands in its way."""
        walked = [self.walk(ruling.path, ruling.action, ruling) for ruling in rulings]
        known = {ruling.path for ruling in (*rulings, *others) if ruling.kind is not Kind.TEMP}
        signs = [sign for seen in walked if isinstance(seen, Seen) for sign in seen.signs]
        open_questions = [
            sign for sign in signs if _needs_proof(sign) and sign.removesuffix("/.git") not in known
        ]
        asked = [sign.removesuffix("/.git") for sign in open_questions]
        claims = Claims([*rulings, *others, *self.prove(asked, open_questions, PROVERS)])
        items = (self.item(r.path, r.action, seen, claims) for r, seen in zip(rulings, walked, strict=True))
        return [_as_proposed(item, ruling) for item, ruling in zip(items, rulings, strict=True)]

    def walk(self, path: str, action: Action, claim: Ruling | None = None) -> Seen | Ruling:
        """Look at all of a path; or refuse it, when it plainly cannot go and a walk would be wasted."""
        try:
            if action is Action.COMMAND:
                return Seen(contents=measure(path, enter=False))
            if path in self.view.mounts.by_point or (claim is None and self._is_fixed(path)):
                return judge(path, action, self.view, Claims(), Seen())
            inspection = Inspection(path, self.view, () if claim and claim.whole else None)
            return inspection.seen(measure(path, self.stop, self.view.mounts, observe=inspection))
        except OSError as error:
            return _refusal(Ruling(path, Kind.OTHER, Verdict.NEVER, (), ""), cause(error))

    def prove(self, paths: list[str], found: list[str], rules: Sequence[str] = ()) -> list[Ruling]:
        if not paths:
            return []
        answers = run_finders(self.view.asking(region(paths), found, proposing=False), rules)
        return [one for one in answers if isinstance(one, Ruling)]

    def item(self, path: str, action: Action, seen: Seen | Ruling, claims: Claims) -> Item | Ruling:
        if isinstance(seen, Ruling):
            return seen
        assert seen.contents
        ruling = judge(path, action, self.view, claims, seen)
        if ruling.verdict is Verdict.NEVER:
            return ruling
        target = Target(ruling, seen.contents, self.destination)
        try:
            frees = self._estimate(target)
        except (Unsuitable, OSError) as error:
            return _refusal(ruling, cause(error))
        seals = {survivor: self._seal(survivor) for survivor in ruling.survivors}
        item = Item(target, frees, tuple(filter(None, seals.values())), claims.touching(path), seen.signs)
        for lost in (survivor for survivor, seal in seals.items() if seal is None):
            why = f"it relies on {show(lost.path)}, which is missing or unreadable"
            return item.overruled(Verdict.GUARDED, why, "No other copy of what it holds is proven to stay.")
        return item

    def _is_fixed(self, path: str) -> bool:
        """`/usr`, a home folder, a mount: no proof could free it, and it may be huge."""
        own = recognise(path, self.view, Claims())
        return own.verdict is Verdict.NEVER and own.kind is Kind.PROTECTED and os.path.isdir(path)

    def _estimate(self, target: Target) -> int:
        if self.view.mounts.holding(target.path).read_only:
            raise Unsuitable("its volume is mounted read-only")
        if not _may_change(target):
            raise Unsuitable("this user may not change it")
        if target.ruling.action is Action.OFFLOAD:
            from genie_tui.engine.actions.offload import refuse_destination

            if why := refuse_destination(self.session, self.destination):
                raise Unsuitable(why)
        return handler_for(target.ruling.action).estimate(target, self.session.host, self.view.processes)

    def _seal(self, survivor: Survivor) -> Seal | None:
        if survivor not in self._seals:
            real = os.path.realpath(survivor.path)
            try:
                contents = None if survivor.live else measure(real, self.stop, self.view.mounts)
                self._seals[survivor] = Seal(survivor, os.lstat(real), contents)
            except OSError:
                self._seals[survivor] = None
        return self._seals[survivor]


def _may_change(target: Target) -> bool:
    """Asked first, or a folder would be emptied and only then turn out not to be ours to remove."""
    action, uid = target.ruling.action, os.geteuid()
    if action is Action.COMMAND or uid == 0:
        return True
    changed = target.path if action in (Action.EMPTY, Action.TRIM) else os.path.dirname(target.path)
    above = os.stat(changed)
    sticky = above.st_mode & stat.S_ISVTX and uid not in (above.st_uid, target.contents.info.st_uid)
    return not sticky and os.access(changed, os.W_OK, effective_ids=True)


def _needs_proof(sign: str) -> bool:
    name = os.path.basename(sign)
    return name == ".git" or looks_like_backup(name)


def _as_proposed(outcome: Item | Ruling, proposal: Ruling) -> Item | Ruling:
    """Whatever the judge made of it, it stays under the heading and in the tier that its rule gave it."""
    if isinstance(outcome, Ruling):
        return replace(outcome, kind=proposal.kind if outcome.kind is Kind.OTHER else outcome.kind)
    ruling = replace(outcome.ruling, category=proposal.category, tier=proposal.tier, proposed=True)
    return replace(outcome, target=replace(outcome.target, ruling=ruling))


def _refusal(ruling: Ruling, why: str) -> Ruling:
    return replace(ruling, verdict=Verdict.NEVER, reasons=(why,), consequence="")
