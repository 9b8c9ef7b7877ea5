"""What must hold over any backup root and any home."""

import itertools
from contextlib import closing

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.backups import DATABASE, Rulings, backup, snapshot, zipped
from tests.support.machine import Machine

HOMES = ("~/.hermes", "~/.hermes/profiles/indigo")
SERIES = ("%Y-%m-%d", "site-%Y%m%d.zip", "~/.hermes/backups/site-%Y%m%d.zip")
AGES = st.integers(-2, 30).filter(bool)
# For each age: which files it holds, whether it is damaged, and whether a symlink points at it.
RARELY = st.sampled_from([False, False, False, True])
MEMBERS = st.dictionaries(
    AGES, st.tuples(st.sampled_from(["a", "ab", "ab", "bc"]), RARELY, RARELY), max_size=5
)
ROOTS = st.fixed_dictionaries(dict.fromkeys(SERIES, MEMBERS))
# For each age: whether it lacks its manifest, and whether it lacks state.db.
SNAPSHOTS = st.fixed_dictionaries(
    dict.fromkeys(HOMES, st.dictionaries(AGES, st.tuples(RARELY, RARELY), max_size=4))
)
NUMBERS = itertools.count()


def new_machine(tmp_path):
    machine = Machine(tmp_path / str(next(NUMBERS)))
    machine.folder("~/.hermes")
    return closing(machine)


def build_roots(machine, roots):
    """The path of each member, and the paths that must survive whatever happens."""
    paths, safe = {}, [machine.file("~/backups/current/a", days=99), machine.file("~/backups/a.db", days=99)]
    for pattern, members in roots.items():
        for days, (names, damaged, linked) in members.items():
            files = dict.fromkeys(names, b"data" * 99)
            if pattern.endswith(".zip"):
                content = zipped(files)[: -30 if damaged else None]
            else:
                content = files | ({"manifest.json": "{"} if damaged else {})
            path = paths[pattern, days] = backup(machine, pattern, days, content)
            if linked:
                (path.parent / f"link{len(paths)}").symlink_to(path.name)
                safe.append(path)
    return paths, safe


def build_homes(machine, homes):
    return {
        (home, days): snapshot(machine, days, home, manifest=not cut, state_db=None if bare else DATABASE)
        for home, own in homes.items()
        for days, (cut, bare) in own.items()
    }


@settings(max_examples=40)
@given(roots=ROOTS)
def test_only_covered_members_go(tmp_path, roots):
    with new_machine(tmp_path) as machine:
        paths, safe = build_roots(machine, roots)
        going = Rulings(machine).auto
    assert going <= set(paths.values()) - set(safe)
    for pattern, members in roots.items():
        sound = {
            days: set(names) for days, (names, damaged, _) in members.items() if days > 0 and not damaged
        }
        assert not sound or paths[pattern, min(sound)] not in going
        for days, (names, damaged, linked) in members.items():
            staying = (held for age, held in sound.items() if age < days and paths[pattern, age] not in going)
            covered = any(held >= set(names) for held in staying)
            if paths[pattern, days] in going:
                assert covered
            else:
                assert not covered or damaged or linked


@settings(max_examples=15)
@given(homes=SNAPSHOTS)
def test_every_home_keeps_a_way_back(tmp_path, homes):
    with new_machine(tmp_path) as machine:
        paths = build_homes(machine, homes)
        backup(machine, "unrelated-%Y%m%d.db", 0.1)
        going = Rulings(machine).auto
    for home, own in homes.items():
        past = [days for days in own if days > 0]
        complete = [days for days in past if not own[days][0]]
        for among in (list(own), past, complete, [days for days in complete if not own[days][1]]):
            assert not among or paths[home, min(among)] not in going
        assert all(days >= 7 for days in own if paths[home, days] in going)


@settings(max_examples=4)
@given(roots=ROOTS, homes=SNAPSHOTS)
@example(
    roots={SERIES[0]: dict.fromkeys([3, 9], ("ab", False, False))},
    homes={HOMES[1]: dict.fromkeys([10, 20], (False, False))},
)
def test_a_dry_run_lists_what_the_real_run_does_and_a_second_run_does_nothing(tmp_path, roots, homes):
    with new_machine(tmp_path) as machine:
        machine.configure(min_usage_percent=0)
        paths = [*build_roots(machine, roots)[0].values(), *build_homes(machine, homes).values()]
        going, before = Rulings(machine).auto, machine.state()
        planned = machine.genie("--clean", "--dry-run", "--json").json["results"]
        assert machine.state() == before
        done = machine.genie("--clean", "--json").json["results"]
        assert [(row["path"], row["outcome"]) for row in done] == [(row["path"], "done") for row in planned]
        assert {path for path in paths if not path.exists()} == going
        assert machine.genie("--clean", "--json").json["results"] == []
