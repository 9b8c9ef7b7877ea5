import shutil
import subprocess

import pytest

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


def pile(machine, folder, name="run-{}.json"):
    for day in range(14):
        machine.file(f"{folder}/{name.format(day)}", MIB // 8, days=day + 0.5)
    return machine.path(folder)


def test_a_pile_is_found_whatever_its_folder_is_called(machine):
    for number in range(18):
        machine.file(f"/srv/agent/memory/stm/a{number}/0.json", 32768)
    pile(machine, "/srv/agent/memory/stm/quill")
    (finding,) = found(machine, age_cliffs)
    assert (paths(machine, [finding]), finding.bytes) == (["/srv/agent/memory/stm/quill"], 7 * MIB // 8)


@pytest.mark.parametrize(
    "folder",
    [
        "/var/lib/rancher/k3s/agent/containerd/blobs",
        "/srv/app/node_modules/x/logs",
        "/srv/site/uploads/2026",
        "/srv/pg/log",
    ],
)
def test_stores_software_and_collections_are_not_to_be_thinned(machine, folder):
    pile(machine, folder)
    machine.file("/srv/pg/PG_VERSION", "15\n")
    assert found(machine, age_cliffs) == []


def test_the_entry_takes_the_series_and_nothing_beside_it(machine):
    pile(machine, "/srv/app/out")
    machine.file("/srv/app/out/run-template.json", days=300)
    (finding,) = found(machine, age_cliffs)
    assert ('match: "run-[0-9]*.json"' in finding.fix.text, finding.remedy) == (True, None)


def test_dated_subfolders_are_one_pile_and_a_mixed_tree_is_none(machine):
    for day in range(14):
        machine.file(f"/srv/app/jobs/2026-01-{day + 10}/result.bin", MIB // 8, days=day + 0.5)
        machine.file(f"/srv/app/work/{'abcdefghijklmn'[day]}/{day}", MIB // 8, days=day + 0.5)
    assert paths(machine, found(machine, age_cliffs)) == ["/srv/app/jobs"]


def test_a_pile_in_an_application_is_found_and_one_in_a_runtime_is_not(machine):
    for top in ("/srv/site", "/opt/tool"):
        machine.folder(f"{top}/bin")
        machine.folder(f"{top}/lib")
        pile(machine, f"{top}/out")
    machine.folder("/opt/tool/include")
    machine.file("/srv/site/model.bin", 4 * MIB)
    machine.file("/srv/site/a.tmp")
    cron(machine, "find /srv -name '*.tmp' -mtime +1 -delete")
    (finding,) = found(machine, age_cliffs)
    assert (paths(machine, [finding]), bool(finding.fix)) == (["/srv/site/out"], True)


def test_an_agents_memory_gets_no_advice_to_thin(box):
    pile(box, "~/.hermes/memories/notes")
    (finding,) = found(box, age_cliffs)
    assert (finding.fix, finding.remedy, finding.advice[:25]) == (None, None, "genie does not thin these")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, "") for name in ('it\'s "so"', "two\nlines", "[a]*?", "x: #y é", "a\\b")),
        ("a b", "# mine\ndry_run: false\n"),
        ("100%d", "retention:\n- {path: OTHER, keep_newest: 1}\n"),
        ("a", "skills:\n  config:\n    genie:\n      dry_run: no"),
    ],
)
def test_the_retention_entry_holds_any_name_and_fits_into_the_file(machine, name, settings):
    folder = pile(machine, f"/srv/{name}", name + "-{}.xml")
    if settings:
        machine.file(
            "~/.config/genie/config.yaml", settings.replace("OTHER", str(machine.folder("/srv/other")))
        )
    (finding,) = found(machine, age_cliffs)
    machine.file(finding.fix.path, finding.fix.text)
    cron(machine, "genie --clean")
    entry = machine.session().settings.retention[0]
    assert (entry.path, entry.older_than_days) == (str(folder), 7)
    assert all(entry.covers(str(file)) for file in folder.iterdir())
    assert found(machine, age_cliffs) == []


def test_a_name_that_yaml_cannot_hold_gets_no_entry(machine):
    pile(machine, "/srv/caf\udce9")
    assert found(machine, age_cliffs)[0].fix is None


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="needs systemd")
@pytest.mark.parametrize("name", ["app", "my app 100%t é"])
def test_a_scratch_folder_gets_a_tmpfiles_line_that_frees_what_was_said(machine, name):
    folder = pile(machine, f"/srv/{name}/tmp")
    cron(machine, "systemd-tmpfiles --clean")
    (finding,) = found(machine, age_cliffs)
    subprocess.run(
        ["systemd-tmpfiles", "--clean", machine.file(finding.fix.path, finding.fix.text)], check=True
    )
    assert (14 - len(list(folder.iterdir()))) * MIB // 8 == finding.fix.frees == 7 * MIB // 8
    assert found(machine, age_cliffs) == []
