"""`--clean`: run the safe items, then verify. It looks at the known places and walks no volume."""

from argparse import Namespace

from genie_tui.cli import analyze
from genie_tui.cli.assess import say_target
from genie_tui.cli.change import carry_out
from genie_tui.cli.output import Output
from genie_tui.cli.scope import scope_of
from genie_tui.cli.sections import proposal_row, say_kept, say_notes
from genie_tui.cli.volumes import say_volumes
from genie_tui.engine.insight.databases.find import known_databases
from genie_tui.engine.plan.model import assemble
from genie_tui.engine.plan.proposals import Survey, survey
from genie_tui.engine.run.executor import exclusive
from genie_tui.engine.session import Session


def run(args: Namespace, session: Session, out: Output) -> None:
    scope, alone = scope_of(session, args.path), "assess" not in args.modes
    with exclusive(session):
        out.progress("Looking at the known places")
        points = [volume.point for volume in scope.full]
        found = (
            survey(session, scope.path, volumes=points, only_safe=True, stop=out.stop) if points else Survey()
        )
        items = found.safe(args.tier or 2)
        if alone:
            say_volumes(out, scope.volumes, session.settings.min_usage_percent)
            say_kept(out, found.kept)
            say_notes(out, found.notes)
        if args.free and points:
            items = say_target(out, items, args.free, scope.main)
        if alone:
            out.add("proposals", map(proposal_row, items))
        if not points:
            out.status = "no action needed"
        elif not items:
            out.heading("Nothing can go safely. genie --assess lists what needs your decision.")
        carry_out(assemble(items), args, session, out)
    if "analyze" not in args.modes and not out.stop.is_set():
        analyze.quick(session, out, scope.only(known_databases(session.host)))
