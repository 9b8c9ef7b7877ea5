"""An entry for the `retention` setting, written so that any path stays text."""

import math
import re

import yaml


def retention_entry(
    path: str,
    *,
    match: str = "",
    older_than_days: float | None = None,
    keep_newest: int | None = None,
    then: str = "delete",
    to: str = "",
) -> str:
    """One line of YAML, to go under `retention:`. `match` is a glob; `path` and `to` are plain paths.

    Empty if a name is not UTF-8, which YAML cannot hold.
    """
    if re.search("[\ud800-\udfff]", path + match + to):
        return ""
    keys = {
        "path": path,
        "match": match or None,
        "older_than_days": older_than_days,
        "keep_newest": keep_newest,
        "then": None if then == "delete" else then,
        "to": to or None,
    }
    pairs = (f"{key}: {_scalar(value)}" for key, value in keys.items() if value is not None)
    return f"- {{{', '.join(pairs)}}}"


def retention_setting(*entries: str) -> str:
    """The whole setting, for a file that does not have it yet."""
    if not all(entries):
        return "# No entry can name this folder: its name is not UTF-8.\n"
    return "".join(["retention:\n", *(f"  {entry}\n" for entry in entries)])


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return f"{value:g}"
    return yaml.safe_dump(value, default_style='"', width=math.inf).strip()
