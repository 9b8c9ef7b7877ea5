"""The words, the machine and the settings that every front end needs."""

from typing import TYPE_CHECKING

from genie_tui.engine.facade import on_first_use

if TYPE_CHECKING:
    from genie_tui.engine.catalog.shipped import documents
    from genie_tui.engine.errors import BadInput, GenieError, Refused, Stopped, cause, check_stop
    from genie_tui.engine.model import Action, Advice, Check, Kind, Note, Result, Ruling, Verdict, key_of
    from genie_tui.engine.session import Session
    from genie_tui.engine.settings.load import load_settings
    from genie_tui.engine.settings.model import Settings
    from genie_tui.engine.settings.report import in_force
    from genie_tui.engine.settings.retention import Retention
    from genie_tui.engine.system import commands
    from genie_tui.engine.system.commands import kill_all
    from genie_tui.engine.system.host import Host
    from genie_tui.engine.system.paths import allocated, lineage, look, overlap, within, write_all
    from genie_tui.engine.system.processes import Processes, sweep
    from genie_tui.engine.system.users import user_name
    from genie_tui.engine.system.volumes import Volume, fullest, list_volumes, standing_in, top_of, volume_of
    from genie_tui.engine.system.walk import Left, Listed, entries_under, walk
    from genie_tui.engine.telltales import SIDECAR_SUFFIXES
    from genie_tui.engine.text import (
        DAY,
        MIB,
        command_line,
        count,
        iso,
        parse_size,
        plain,
        show,
        shown_as_root,
        size,
        span,
        when,
    )
else:
    __getattr__ = on_first_use(
        {
            "catalog.shipped": "documents",
            "errors": "BadInput GenieError Refused Stopped cause check_stop",
            "model": "Action Advice Check Kind Note Result Ruling Verdict key_of",
            "session": "Session",
            "settings.load": "load_settings",
            "settings.model": "Settings",
            "settings.report": "in_force",
            "settings.retention": "Retention",
            "system": "commands",
            "system.commands": "kill_all",
            "system.host": "Host",
            "system.paths": "allocated lineage look overlap within write_all",
            "system.processes": "Processes sweep",
            "system.users": "user_name",
            "system.volumes": "Volume fullest list_volumes standing_in top_of volume_of",
            "system.walk": "Left Listed entries_under walk",
            "telltales": "SIDECAR_SUFFIXES",
            "text": "DAY MIB command_line count iso parse_size plain show shown_as_root size span when",
        }
    )
