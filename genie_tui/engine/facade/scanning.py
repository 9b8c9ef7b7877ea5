"""Measuring a disk, and what a scan can tell by itself."""

from typing import TYPE_CHECKING

from genie_tui.engine.facade import on_first_use

if TYPE_CHECKING:
    from genie_tui.engine.insight.ages import LIMITS, Histogram, Limit, histogram
    from genie_tui.engine.insight.consumers import biggest_consumers
    from genie_tui.engine.insight.growth import Growth, growth_since_last
    from genie_tui.engine.scan.listing import Entry, Source, one_level, remark, sized
    from genie_tui.engine.scan.ncdu_export import Export
    from genie_tui.engine.scan.ncdu_import import load_export
    from genie_tui.engine.scan.pool import worker_in_use
    from genie_tui.engine.scan.questions import Named, Share, find, find_listed, matches, owners
    from genie_tui.engine.scan.scanner import Scan
    from genie_tui.engine.scan.tree import AgeBucket, Node, Tree
    from genie_tui.engine.store.summaries import save_summary
else:
    __getattr__ = on_first_use(
        {
            "insight.ages": "Histogram LIMITS Limit histogram",
            "insight.consumers": "biggest_consumers",
            "insight.growth": "Growth growth_since_last",
            "scan.listing": "Entry Source one_level remark sized",
            "scan.ncdu_export": "Export",
            "scan.ncdu_import": "load_export",
            "scan.pool": "worker_in_use",
            "scan.questions": "Named Share find find_listed matches owners",
            "scan.scanner": "Scan",
            "scan.tree": "AgeBucket Node Tree",
            "store.summaries": "save_summary",
        }
    )
