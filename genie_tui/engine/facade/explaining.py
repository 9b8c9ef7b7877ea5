"""Why the disk is full: findings, writers and databases."""

from typing import TYPE_CHECKING

from genie_tui.engine.facade import on_first_use

if TYPE_CHECKING:
    from genie_tui.engine.insight.databases import advice
    from genie_tui.engine.insight.databases.analysis import ONE_DATABASE_SECONDS, Analysis, begin_analysis
    from genie_tui.engine.insight.databases.breakdown import Breakdown, Part, break_down
    from genie_tui.engine.insight.databases.figures import Database, holders, list_databases, read_figures
    from genie_tui.engine.insight.databases.find import candidates, main_file
    from genie_tui.engine.insight.databases.folders import BigFolder, big_folders
    from genie_tui.engine.insight.findings.follow_up import remember_fixes
    from genie_tui.engine.insight.findings.investigation import (
        Investigation,
        investigate,
        top_cause,
        trend_json,
    )
    from genie_tui.engine.insight.findings.missing import Reconciliation
    from genie_tui.engine.insight.findings.model import Finding
    from genie_tui.engine.insight.findings.report import (
        account_rows,
        as_json,
        details,
        fix_lines,
        markdown,
        outlook,
    )
    from genie_tui.engine.insight.retention_entry import retention_entry, retention_setting
    from genie_tui.engine.insight.writers import Writer, Writers
    from genie_tui.engine.system.sqlite.check import Integrity, integrity
else:
    __getattr__ = on_first_use(
        {
            "insight.databases": "advice",
            "insight.databases.analysis": "Analysis ONE_DATABASE_SECONDS begin_analysis",
            "insight.databases.breakdown": "Breakdown Part break_down",
            "insight.databases.figures": "Database holders list_databases read_figures",
            "insight.databases.find": "candidates main_file",
            "insight.databases.folders": "BigFolder big_folders",
            "insight.findings.follow_up": "remember_fixes",
            "insight.findings.investigation": "Investigation investigate top_cause trend_json",
            "insight.findings.missing": "Reconciliation",
            "insight.findings.model": "Finding",
            "insight.findings.report": "account_rows as_json details fix_lines markdown outlook",
            "insight.retention_entry": "retention_entry retention_setting",
            "insight.writers": "Writer Writers",
            "system.sqlite.check": "Integrity integrity",
        }
    )
