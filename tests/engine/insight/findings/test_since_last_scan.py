import os

from genie_tui.engine.insight.findings.since_last_scan import recent_files
from tests.support.findings import found, paths
from tests.support.machine import MIB


def test_only_big_files_of_the_last_three_days_and_each_once(machine):
    os.link(machine.file("/srv/new", 2 * MIB, days=2), machine.path("/srv/also"))
    machine.file("/srv/older", 3 * MIB, days=4)
    machine.file("/srv/misdated", 3 * MIB, days=-400)
    machine.file("/srv/small", MIB // 2)
    assert paths(machine, found(machine, recent_files)) == ["/srv/new"]
