"""genie's engine, and its whole public API: what is exported here keeps working in later releases.

    host = Host.detect()
    session = Session(host, load_settings(host))
    plan = survey(session).safe_plan()         # or plan_paths(session, ["/srv/old.iso"])
    report = execute(session, plan)

Names load on first use, because every scan worker imports this package too.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genie_tui.engine.errors import BadInput, GenieError, Refused, Stopped
    from genie_tui.engine.model import Action, Check, Kind, Result, Ruling, Verdict
    from genie_tui.engine.plan.model import Item, Plan
    from genie_tui.engine.plan.planner import plan_paths
    from genie_tui.engine.plan.proposals import Survey, survey
    from genie_tui.engine.run.executor import Report, execute
    from genie_tui.engine.session import Session
    from genie_tui.engine.settings.load import load_settings
    from genie_tui.engine.settings.model import Settings
    from genie_tui.engine.system.host import Host

__all__ = [
    "Action",
    "BadInput",
    "Check",
    "GenieError",
    "Host",
    "Item",
    "Kind",
    "Plan",
    "Refused",
    "Report",
    "Result",
    "Ruling",
    "Session",
    "Settings",
    "Stopped",
    "Survey",
    "Verdict",
    "execute",
    "load_settings",
    "plan_paths",
    "survey",
]
_MODULES = (
    *("errors", "model", "system.host", "settings.model", "settings.load", "session"),
    *("plan.model", "plan.planner", "plan.proposals", "run.executor"),
)


def __getattr__(name: str) -> object:
    if name in __all__:
        from importlib import import_module

        for module in _MODULES:
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
