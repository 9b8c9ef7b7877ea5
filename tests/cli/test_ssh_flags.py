import pytest


@pytest.mark.parametrize(
    ("argv", "why"),
    [
        (["--ssh", "-oProxyCommand=reboot"], "is not a host"),
        (["--ssh=-F/tmp/config", "--du"], "is not a host"),
        (["--du", "--ssh"], "takes one HOST"),
        (["--ssh", "one.invalid", "--ssh", "other.invalid"], "takes one HOST"),
        (["--sudo", "--du"], "--sudo goes with --ssh"),
        (["--du", "--", "--ssh"], "--ssh: No such file"),
    ],
)
def test_a_bad_host_is_refused_before_ssh_runs(machine, monkeypatch, argv, why):
    monkeypatch.setenv("PATH", "")
    ran = machine.genie(*argv)
    assert (ran.code, why in ran.err) == (2, True), ran.err
