import re
import shlex
import shutil
import subprocess

import pytest

from genie_tui import __version__
from tests.support.jobs import script as executable


@pytest.fixture
def config(machine):
    return machine.file("/etc/100% $mine/genie.yaml", "")


def test_the_cron_lines_start_this_genie_from_an_empty_environment(machine, config, monkeypatch):
    monkeypatch.chdir(config.parent)
    machine.folder("~/.hermes/profiles/b")
    machine.environ["XDG_CONFIG_HOME"] = str(machine.folder("/xdg"))
    before = machine.state()
    out = machine.genie("--schedule", "cron", "--config", config.name, "--profile", "b").out
    assert machine.state() == before
    assert not re.search(r"(?<!\\)%", out)
    daily, scan, weekly = (
        line.replace("\\%", "%").split(" ", 5) for line in out.splitlines() if line[0] != "#"
    )
    assert (daily[2:5], weekly[2:5]) == (["*", "*", "*"], ["*", "*", "0"])
    assert (scan[2:5], "--investigate" in scan[5], scan[5].endswith(" >/dev/null")) == (
        daily[2:5],
        True,
        True,
    )
    words = shlex.split(weekly[5])
    assert f"XDG_CONFIG_HOME={machine.path('/xdg')}" in words
    home = str(machine.path("~/.hermes"))
    assert words[-7:] == ["--clean", "--config", str(config), "--hermes-home", home, "--profile", "b"]
    ran = subprocess.run([*words[:-7], "--version"], env={}, cwd="/", capture_output=True, text=True)
    assert __version__ in ran.stdout


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units(machine, config):
    out = machine.genie("--schedule", "systemd", "--config", config).out
    assert '100%% $$mine/genie.yaml"' in out
    parts = re.split(r"(?m)^# /.*/(genie-\w+\.\w+)\n", out)[1:]
    units = [machine.file(f"/units/{name}", text) for name, text in zip(parts[::2], parts[1::2], strict=True)]
    ran = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (len(units), ran.returncode, "genie" in ran.stderr) == (4, 0, False)


def test_the_hermes_script_writes_its_scripts_and_chains_the_jobs(machine, config):
    machine.folder("~/.hermes")
    python = executable(machine, "/opt/any/bin/python", "cat")
    machine.environ["PATH"] = str(executable(machine, "/bin/hermes", f'exec "{python}" -m hermes_cli').parent)
    script = machine.genie("--schedule", "hermes", "--config", config).out
    fed = subprocess.run(["sh"], input=script, capture_output=True, text=True, check=True).stdout
    made = []

    def create_job(**job):
        made.append({"id": f"{len(made):012x}", **job})
        return made[-1]

    exec(
        fed.replace("from cron.jobs import", "#"),
        {"create_job": create_job, "list_jobs": lambda include_disabled: []},
    )
    upkeep, scan, clean = made
    assert (scan["no_agent"], {job["deliver"] for job in made}) == (True, {"origin"})
    assert clean["context_from"] == [upkeep["id"]]
    assert str(config) in shlex.split(machine.path(f"~/.hermes/scripts/{clean['script']}").read_text())


def test_upkeep_is_scheduled_only_for_an_agent_and_commits_only_if_asked(machine):
    def scheduled(*flags):
        return {
            job["name"]: job["argv"]
            for job in machine.genie("--schedule", "cron", "--json", *flags).json["jobs"]
        }

    assert list(scheduled()) == ["genie-scan", "genie-clean"]
    machine.folder("~/.hermes")
    assert "--commit" not in scheduled()["genie-upkeep"]
    assert [name for name, argv in scheduled("--commit").items() if "--commit" in argv] == ["genie-upkeep"]


def test_a_path_with_a_newline_is_refused(machine):
    assert machine.genie("--schedule", "cron", "--config", machine.file("/a\nb", "")).code == 2
