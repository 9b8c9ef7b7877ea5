"""Verdicts, proposals and plans, running them, and the record of past runs."""

from typing import TYPE_CHECKING

from genie_tui.engine.facade import on_first_use

if TYPE_CHECKING:
    from genie_tui.engine.plan.finders import look_at, run_finders
    from genie_tui.engine.plan.goal import choose
    from genie_tui.engine.plan.marks import Marks
    from genie_tui.engine.plan.model import Item, Plan, assemble
    from genie_tui.engine.plan.peek import last_lines
    from genie_tui.engine.plan.planner import plan_paths
    from genie_tui.engine.plan.preview import Previewer, main_class
    from genie_tui.engine.plan.proposals import Survey, by_category, goes_unasked, survey
    from genie_tui.engine.plan.thinning import LeftOut, plan_thinning
    from genie_tui.engine.products.registry import PRODUCTS, database_owners
    from genie_tui.engine.products.vellum import vellum_notes
    from genie_tui.engine.rules.backups.freshness import freshness_notes
    from genie_tui.engine.rules.judge.files import is_database
    from genie_tui.engine.rules.logs.trimming import offer_trim
    from genie_tui.engine.run.executor import Progress, Report, exclusive, execute
    from genie_tui.engine.run.guard import require_approval
    from genie_tui.engine.run.outputs import append_report, check_report, export_to
    from genie_tui.engine.store.history import Run, list_runs, read_run
    from genie_tui.engine.store.keep_list import keep
else:
    __getattr__ = on_first_use(
        {
            "plan.finders": "look_at run_finders",
            "plan.goal": "choose",
            "plan.marks": "Marks",
            "plan.model": "Item Plan assemble",
            "plan.peek": "last_lines",
            "plan.planner": "plan_paths",
            "plan.preview": "Previewer main_class",
            "plan.proposals": "Survey by_category goes_unasked survey",
            "plan.thinning": "LeftOut plan_thinning",
            "products.registry": "PRODUCTS database_owners",
            "products.vellum": "vellum_notes",
            "rules.backups.freshness": "freshness_notes",
            "rules.judge.files": "is_database",
            "rules.logs.trimming": "offer_trim",
            "run.executor": "Progress Report exclusive execute",
            "run.guard": "require_approval",
            "run.outputs": "append_report check_report export_to",
            "store.history": "Run list_runs read_run",
            "store.keep_list": "keep",
        }
    )
