from tests.support.machine import MIB


def test_every_match_is_listed_biggest_first(machine):
    small, big = machine.file("/srv/a/old.iso"), machine.file("/srv/b/c/new.iso", MIB)
    folder = machine.file("/srv/unpacked.iso/inside", MIB // 2).parent
    machine.file("/srv/a/old.iso.txt")
    machine.file("/opt/elsewhere.iso")
    entries = machine.genie("--find", "*.iso", machine.path("/srv"), "--json").json["entries"]
    assert [row["path"] for row in entries] == [str(big), str(folder), str(small)]
    assert all(sum(row["by_class"].values()) == row["bytes"] for row in entries)
    ran = machine.genie("--find", "*.iso", machine.path("/srv"), "--exclude", "b")
    assert str(small) in ran.out and str(big) not in ran.out


def test_no_match_is_said_and_a_path_is_no_name(machine):
    assert machine.genie("--find", "*.iso", machine.root).out.startswith("0 names match")
    assert machine.genie("--find", "/srv/*.iso").code == 2
