from genie_tui.engine.plan.preview import Previewer
from genie_tui.engine.scan.scanner import Scan
from tests.support.backups import DATABASE
from tests.support.verdicts import ruling


def test_a_preview_is_never_milder_than_the_plan_for_a_live_database(machine):
    databases = ["/srv/held/a/store", "/srv/wal/a/x.db", "/srv/plain/a/store", "/srv/redis/a/dump.rdb"]
    databases += ["~/.hermes/workspace/a/x.sqlite", "/srv/pg/a/base", "/srv/linked/a/store"]
    paths = [machine.file(name, DATABASE) for name in databases]
    for name in ("/srv/wal/a/x.db-wal", "/srv/plain/a/store-journal", "/srv/pg/a/PG_VERSION"):
        machine.file(name)
    machine.hold(paths[0])
    machine.path("~/.hermes/state.db").symlink_to(paths[-1])
    for crowded in ("/srv/wal", "/srv/redis", "~/.hermes/workspace"):
        for number in range(160):
            machine.file(f"{crowded}/{number}.pem", 1)
    with Scan(machine.host(), str(machine.root)) as scan:
        tree, previewer = scan.wait(), Previewer(machine.session())
        for path in [here for file in paths for here in (file, *file.parents[:2])]:
            assert previewer.ruling(str(path), tree).verdict == ruling(machine, path).verdict == "never", path


def test_a_database_keeps_its_class_far_down_a_huge_folder(machine):
    for number in range(520):
        machine.file(f"/srv/many/{number}", 40_000)
    machine.file("/srv/many/store", DATABASE), machine.file("/srv/many/store-wal", 0)
    folder = str(machine.path("/srv/many"))
    with Scan(machine.host(), folder) as scan:
        tree = scan.wait()
        rows = sorted(scan.entries(folder), key=lambda row: row.name)
        kinds = Previewer(machine.session()).kinds(folder, rows, tree)
    assert kinds == ["other"] * 520 + ["live-db"] * 2
