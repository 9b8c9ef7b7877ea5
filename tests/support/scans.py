"""Finished scans of a test machine."""

from pathlib import Path

from genie_tui.engine.scan.scanner import Scan


def scanned(machine, name):
    with Scan(machine.host(), str(machine.path(name))) as scan:
        scan.wait()
        return scan


def saved_files(machine):
    return sorted(Path(machine.host().state_dir).glob("scans/*"))
