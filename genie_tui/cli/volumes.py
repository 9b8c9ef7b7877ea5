"""The volumes part of a report."""

import math
from collections.abc import Iterable
from typing import Any

from genie_tui.cli.output import Output
from genie_tui.engine.system.volumes import Volume
from genie_tui.engine.text import show, size


def volume_row(volume: Volume) -> dict[str, Any]:
    inodes = volume.inodes_used_percent
    return {
        "mount": volume.point,
        "total_bytes": volume.total_bytes,
        "used_bytes": volume.used_bytes,
        "free_bytes": volume.free_bytes,
        "used_percent": round(volume.used_percent, 1),
        "inodes_used_percent": None if inodes is None else round(inodes, 1),
    }


def say_volumes(out: Output, volumes: Iterable[Volume], threshold: float) -> None:
    out.heading("Volumes")
    out.data["volumes"] = []
    for volume in volumes:
        out.add("volumes", [volume_row(volume)])
        if volume.mount.read_only:
            state = "read-only"
        elif volume.fullness < threshold:
            state = f"under {threshold:g}%: no action needed"
        else:
            state = "CRITICALLY FULL" if volume.critical else ""
        if volume.mount.read_only and len(out.data["volumes"]) > 1:
            continue  # nothing can be done there, and snaps come by the dozen
        inodes = volume.inodes_used_percent
        figures = f"{math.ceil(volume.used_percent)}% used, "
        figures += f"{size(volume.free_bytes)} free of {size(volume.total_bytes)}"
        figures += "" if inodes is None else f", inodes {math.ceil(inodes)}%"
        out.say(
            f"  {show(volume.point)} ({volume.mount.fstype}): {figures}" + (f"; {state}" if state else "")
        )
