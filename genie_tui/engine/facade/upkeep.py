"""Looking after an agent's home, and the jobs that run genie."""

from typing import TYPE_CHECKING

from genie_tui.engine.facade import on_first_use

if TYPE_CHECKING:
    from genie_tui.engine.upkeep import schedule
    from genie_tui.engine.upkeep.discover import discover, save
    from genie_tui.engine.upkeep.report import as_json, as_markdown
    from genie_tui.engine.upkeep.routine import Upkeep, examine, reviewed
else:
    __getattr__ = on_first_use(
        {
            "upkeep": "schedule",
            "upkeep.discover": "discover save",
            "upkeep.report": "as_json as_markdown",
            "upkeep.routine": "Upkeep examine reviewed",
        }
    )
