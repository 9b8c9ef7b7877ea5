import pytest

from genie_tui.engine.insight.findings.retention import dead_retention
from tests.support.findings import found, paths, said
from tests.support.jobs import cron, script
from tests.support.machine import MIB

COPY = 'cp /srv/state.db "$DEST/state-$(date +%F).db"'
PRUNE = 'find "$DEST" -mtime +7 -delete'


def nightly(machine, *lines):
    """A cron entry, its wrapper, the script that does the work, and a decoy that nothing runs."""
    machine.file("/srv/state.db", 2 * MIB)
    machine.folder("/srv/backups")
    script(machine, "/opt/backup.sh", f"set -e\nDEST=/srv/backups\n{COPY}\n{PRUNE}\nfind /gone -delete")
    script(machine, "/opt/wrapper.sh", "exec /opt/real.sh")
    cron(machine, "/opt/wrapper.sh")
    return script(machine, "/opt/real.sh", "\n".join(["DEST=/srv/backups", *lines]))


@pytest.mark.parametrize(
    "prune",
    [
        PRUNE,
        'rm -f "$DEST"/state-2025-*',
        """rm -f "$DEST/state-$(date -d '7 days ago' +%F).db" """,
        'for old in $(ls -t "$DEST" | tail -n +4); do rm -r "$DEST/$old"; done',
        'find "$DEST" -mtime +7 -exec rm -rf {} +',
        'ls -1t "$DEST"/state-* | tail -n +4 | xargs -r rm -f',
        'cd "$DEST"; ls -t | tail -n +4 | while read old; do rm "$old"; done',
    ],
)
def test_a_prune_that_follows_a_big_copy_under_set_e(machine, prune):
    real = nightly(machine, "set -euo pipefail", COPY, prune)
    (finding,) = found(machine, dead_retention)
    assert (finding.kind, paths(machine, [finding])) == ("dead-retention", ["/srv/backups"])
    assert finding.facts == {"script": str(real), "line": 5}
    assert "backup.sh" not in said(finding)


@pytest.mark.parametrize(
    "lines",
    [
        ["set -e", PRUNE, COPY],
        ["set -e", PRUNE, COPY, PRUNE],
        [COPY, PRUNE],
        ["set -e", f"{COPY} || true", PRUNE],
        ["set -e", 'cp /opt/wrapper.sh "$DEST"', PRUNE],
        ["set -e", COPY, 'ls "$DEST"', "rm -f /run/backup.$$"],
        ["set -e", COPY, 'rm -f "$DEST"/*.tmp "$DEST/$(date +%F).marker"'],
        ["mkdir -p /srv/new", "find /srv/new -mtime +7 -delete"],
        ["[ -d /var/old ] && find /var/old -delete"],
        ['find "$UNKNOWN/old" -mtime +7 -delete'],
    ],
)
def test_retention_that_works_is_not_reported(machine, lines):
    nightly(machine, *lines)
    assert found(machine, dead_retention) == []


def test_a_prune_that_names_a_missing_path(machine):
    nightly(machine, COPY, "find /srv/backup -mtime +7 -delete")
    machine.file("/srv/backups/state-2026-01-01.db", 2 * MIB)
    (finding,) = found(machine, dead_retention)
    assert paths(machine, [finding]) == ["/srv/backup"]
    assert finding.bytes >= 2 * MIB


def test_a_setting_that_names_a_missing_path_but_not_a_default(machine):
    assert found(machine, dead_retention) == []
    machine.folder("~/saves")
    machine.configure(backup_paths=["~/saves", "~/savez"])
    (finding,) = found(machine, dead_retention)
    assert (paths(machine, [finding]), finding.facts) == (["/root/savez"], {"setting": "backup_paths"})


def test_the_newest_backups_all_lack_the_big_file(machine):
    machine.file("~/backups/2026-01-01/state.db", 2 * MIB)
    machine.file("~/backups/2026-01-02/config.yaml")
    assert found(machine, dead_retention) == []  # one may be under way
    machine.file("~/backups/2026-01-03/config.yaml")
    (finding,) = found(machine, dead_retention)
    assert finding.summary == f"The newest 2 backups in {machine.path('~/backups')} all lack state.db"
    machine.file("~/backups/2026-01-04/state.db.gz")
    assert found(machine, dead_retention) == []


def test_no_backup_has_the_file_that_the_job_copies(machine):
    nightly(machine, 'cp /srv/state.db "$DEST/$(date +%F)/"')
    for day in (1, 2):
        machine.file(f"/srv/backups/2026-01-0{day}/config.yaml")
    (finding,) = found(machine, dead_retention)
    assert "real.sh:3 copies" in said(finding)
