"""`--assess`: what is big, what can go, what stays and why."""

import os
from argparse import Namespace
from collections.abc import Iterable

from genie_tui.cli import analyze
from genie_tui.cli.du import finish_scan
from genie_tui.cli.output import Output
from genie_tui.cli.scope import Scope, scope_of
from genie_tui.cli.sections import proposal_row, say_items, say_kept, say_notes
from genie_tui.cli.volumes import say_volumes
from genie_tui.engine.errors import BadInput
from genie_tui.engine.insight.consumers import biggest_consumers
from genie_tui.engine.insight.databases.find import candidates, known_databases
from genie_tui.engine.model import Verdict
from genie_tui.engine.plan.goal import choose
from genie_tui.engine.plan.model import Item, assemble
from genie_tui.engine.plan.preview import Previewer
from genie_tui.engine.plan.proposals import Survey, survey
from genie_tui.engine.rules.backups.freshness import freshness_notes
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.session import Session
from genie_tui.engine.system.volumes import Volume, top_of
from genie_tui.engine.text import show, size


def run(args: Namespace, session: Session, out: Output) -> None:
    scope = scope_of(session, args.path)
    say_volumes(out, scope.volumes, session.settings.min_usage_percent)
    trees = _scan(scope, session, out)
    points = None if scope.path else [volume.point for volume in scope.full]
    out.progress("Checking backups, clones and caches")
    seen = [path for tree in trees for path in tree.found()]
    found = (
        survey(session, scope.path, volumes=points, found=seen, stop=out.stop) if points != [] else Survey()
    )
    _say_consumers(trees, found, session, out)

    safe = found.safe(args.tier or 2)
    decisions = [item for item in found.proposals if item.verdict is not Verdict.AUTO]
    if args.free and "clean" not in args.modes:
        safe = say_target(out, found.proposals, args.free, scope.main)
    out.add("proposals", map(proposal_row, [*safe, *decisions]))
    if safe and "clean" not in args.modes:
        out.heading(f"Can go safely: {size(assemble(safe).frees)} (genie --clean)")
        say_items(out, safe)
    if decisions:
        out.heading(f"Your decision: {size(assemble(decisions).frees)} (run genie and press p)")
        say_items(out, decisions)
    if scope.full and not found.proposals:
        out.heading("No rule has anything to propose. genie --investigate looks for the cause.")
    say_kept(out, found.kept)
    say_notes(out, list(dict.fromkeys([*freshness_notes(session), *found.notes])))
    if not scope.full and out.status == "ok":
        out.status = "no action needed"
    if "analyze" not in args.modes:
        databases = [*known_databases(session.host), *candidates(seen)]
        analyze.quick(session, out, scope.only(databases))


def say_target(out: Output, proposals: Iterable[Item], wanted: int, volume: Volume) -> tuple[Item, ...]:
    choice = choose(proposals, wanted, volume)
    out.data["target"] = {"mount": volume.point, "bytes": wanted, "reached": choice.reached}
    out.say("")
    out.explain(choice.summary)
    return choice.items


def _scan(scope: Scope, session: Session, out: Output) -> list[Tree]:
    tops = (
        [scope.path] if scope.path else [top_of(v, session.host) for v in scope.full if not v.mount.may_hang]
    )
    trees = []
    for top in filter(os.path.isdir, tops):
        try:
            with Scan(session.host, top) as scan:
                trees.append(finish_scan(scan, out))
        except BadInput as error:
            out.warn(str(error))
    return trees


def _say_consumers(trees: list[Tree], found: Survey, session: Session, out: Output) -> None:
    previewer = Previewer(session)
    previewer.learn(found.claims)
    for tree in trees:
        out.heading(f"Biggest in {show(tree.path)} ({size(tree.root.bytes)} in all)")
        for path, amount, rest in biggest_consumers(tree):
            kind = previewer.ruling(path, tree).kind
            out.say(f"  {size(amount):>10}  {kind.label:<9} {'the rest of ' * rest}{show(path)}")
            out.add("consumers", [{"path": path, "bytes": amount, "class": kind, "rest": rest}])
