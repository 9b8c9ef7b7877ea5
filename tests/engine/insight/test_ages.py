from genie_tui.engine.insight.ages import Limit, histogram
from tests.support.scans import scanned


def test_each_limit_frees_all_that_is_older(machine):
    for days in (0, 3, 10, 20, 25):
        machine.file(f"/data/{days}/f", 8192, days=days)
    machine.file("/elsewhere/f", 8192, days=100)
    ages = histogram(scanned(machine, "/").tree, str(machine.path("/data")))
    assert (ages.bytes, ages.files) == (5 * 8192, 5)
    assert ages.limits == (Limit(7, 3 * 8192, 3), Limit(14, 2 * 8192, 2), Limit(30, 0, 0), Limit(90, 0, 0))
