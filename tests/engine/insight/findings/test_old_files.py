from genie_tui.engine.insight.findings.old_files import age_cliffs
from tests.support.findings import found, paths, said
from tests.support.jobs import cron
from tests.support.machine import MIB


def test_a_thirty_day_prune_frees_nothing_when_all_is_younger(machine):
    for days in (1, 10, 20):
        machine.file(f"/srv/agent/frames/{days}", MIB, days=days)
    cron(machine, "find /srv/agent/frames -mtime +30 -delete")
    (finding,) = found(machine, age_cliffs)
    assert paths(machine, [finding]) == ["/srv/agent/frames"]
    assert finding.facts["frees"] == {"7": 2 * MIB, "14": MIB, "30": 0, "90": 0}
    assert "a 30-day limit frees nothing" in finding.summary
    assert "-mtime +30" in said(finding)


def test_no_limit_helps_when_all_is_new(machine):
    machine.file("/srv/logs/a", MIB)
    machine.file("/srv/logs/b", MIB)
    (finding,) = found(machine, age_cliffs)
    assert (finding.bytes, finding.summary[:18]) == (0, "No age limit helps")


def test_old_programs_and_photos_are_no_pile_unless_asked_about(machine):
    for name in ("/usr/lib/tool/output/a", "/usr/lib/tool/output/b", "~/photos/a", "~/photos/b"):
        machine.file(name, MIB, days=400)
    assert found(machine, age_cliffs) == []
    assert found(machine, age_cliffs, "~/photos")[0].summary.startswith("A 90-day limit would free 2.0 MiB")


def test_backups_are_never_to_be_thinned_by_age_alone(machine):
    machine.file("~/backups/2026-01-01/state.db", 2 * MIB, days=20)
    machine.file("~/backups/2026-01-20/config.yaml")
    (finding,) = found(machine, age_cliffs)
    assert finding.advice.startswith("Do not thin backups by age alone")
