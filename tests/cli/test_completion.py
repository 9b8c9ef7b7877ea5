import shutil

import pytest

from genie_tui.cli.parser import build_parser
from tests.support.console import console

needs_zsh = pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
BASH, ZSH = ["bash", "--norc", "--noprofile", "-i"], ["zsh", "-f", "-i"]
COMPINIT = "autoload -U compinit; compinit -D -u"
# What is typed, and the arguments that genie then gets.
CASES = {
    "--inv\t": "--investigate",
    "--schedule sy\t": "--schedule systemd",
    "--schedule cr\t": "--schedule cron",  # no slash, though a folder has that name
    "--history l\t": "--history last",
    "--remove old\t": "--remove old disk's.iso",
    "--remove old\\ d\t": "--remove old disk's.iso",
    "--remove x --remov\t": "--remove x --remove",
    "--config spare.\t": "--config spare.yaml",
    "--to sp\t": "--to spare",
    "--free old\t": "--free old",
    "--du old\t": "--du old disk's.iso",
}


@pytest.mark.parametrize(
    ("shell", "load"),
    [
        pytest.param(BASH, "source ~/_genie", id="bash"),
        pytest.param(ZSH, f"{COMPINIT}; source ~/_genie", id="zsh", marks=needs_zsh),
        pytest.param(ZSH, f"fpath=(~ $fpath); {COMPINIT}", id="zsh-fpath", marks=needs_zsh),
    ],
)
def test_tab_completes_in_the_real_shell(machine, shell, load):
    machine.file("~/_genie", machine.genie("--completion", shell[0]).out)
    for name in ("old disk's.iso", "spare.yaml", "spare/x", "cron/x"):
        machine.file(f"/srv/{name}")
    got = {}
    with console(shell, machine.environ, machine.path("/srv")) as terminal:
        terminal.type(f"""PS1='$''> '; {load}; genie() {{ printf '<%s>\\n' "$*"; }}\n""")
        terminal.expect(r"\$> ")
        for typed in CASES:
            terminal.type(f"genie {typed}\n")
            got[typed] = terminal.expect(r"(?s)<(.*?)>.*\$> ")[1].removesuffix("/")
    assert got == CASES


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_every_flag_is_offered(machine, shell):
    script = machine.genie("--completion", shell).out
    assert all(flag in script for action in build_parser()._actions for flag in action.option_strings)
