import pytest


@pytest.mark.root
def test_a_monitor_gets_one_line_and_an_exit_code(machine):
    point = machine.mount("/data", size="4M")
    roomy = machine.genie("--check", point)
    machine.fill("/data/filler")
    full = machine.genie("--check", point)
    assert (roomy.code, roomy.out.split(":")[0], roomy.out.count("\n")) == (0, "OK", 1)
    assert (full.code, full.out.count("\n")) == (4, 1)
    assert full.out.startswith(f"CRITICAL: {point} 100% used, 0 B free")
    everywhere = machine.genie("--check", "--json")
    assert (everywhere.code, everywhere.json["status"], everywhere.json["critical"]) == (4, "ok", True)


@pytest.mark.root
def test_inodes_count_too(machine):
    point = machine.mount("/data", inodes=20)
    for number in range(18):
        machine.file(f"/data/{number}", b"")
    ran = machine.genie("--check", point)
    assert (ran.code, ran.out.startswith(f"CRITICAL: {point} inodes 95% used, 1 free")) == (4, True)


def test_a_missing_path_is_no_verdict(machine):
    assert machine.genie("--check", machine.path("/nowhere")).code == 2
