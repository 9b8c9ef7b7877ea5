"""`--completion bash|zsh`: a completion script, generated from the parser."""

import re
from argparse import Action, Namespace

from genie_tui.cli.output import Output
from genie_tui.cli.parser import build_parser
from genie_tui.engine.session import Session

_COMMANDS = "genie genie-tui"
_PATHS = {"PATH": ("default", "_files"), "FILE": ("default", "_files"), "DIR": ("dirnames", "_files -/")}


def run(args: Namespace, session: Session, out: Output) -> None:
    options = [action for action in build_parser()._actions if action.option_strings]
    out.say(*(_bash if args.completion == "bash" else _zsh)(options))


def _words(option: Action) -> str:
    return "last" if option.metavar == "RUN" else " ".join(map(str, option.choices or ()))


def _bash(options: list[Action]) -> list[str]:
    """Paths are left to readline, which knows how to quote them."""
    cases = []
    for option in (option for option in options if option.nargs != 0):
        how = (
            f"paths={_PATHS[str(option.metavar)][0]}"
            if option.metavar in _PATHS
            else f'words="{_words(option)}" paths='
        )
        cases.append(f"    {'|'.join(option.option_strings)}) {how} ;;")
    flags = " ".join(flag for option in options for flag in option.option_strings)
    return [
        "_genie() {",
        "  local word=$2 flag=$3 words= paths=default",
        "  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD-2]}",
        "  case $flag in",
        *cases,
        "  esac",
        f'  [[ $word == -* ]] && words="{flags}" paths=',
        '  [[ $paths ]] && compopt -o "$paths" 2>/dev/null',
        '  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")',
        "}",
        f"complete -F _genie {_COMMANDS}",
    ]


def _zsh(options: list[Action]) -> list[str]:
    specs = []
    for option in options:
        about = re.sub(r"[][:]", r"\\\g<0>", str(option.help)).replace("'", "'\\''")
        values = _PATHS[str(option.metavar)][1] if option.metavar in _PATHS else f"({_words(option)})"
        value = "" if option.nargs == 0 else f"{'::' if option.nargs == '?' else ':'}{option.dest}:{values}"
        repeat = "*" if type(option).__name__ == "_AppendAction" else ""
        for flag in option.option_strings:
            joined = "=" if value and flag.startswith("--") and option.nargs != "?" else ""
            specs.append(f"    '{repeat}{flag}{joined}[{about}]{value}' \\")
    return [
        f"#compdef {_COMMANDS}",
        "_genie() {",
        "  _arguments \\",
        *specs,
        "    '::path:_files'",
        "}",
        f'if [[ $funcstack[1] == _genie ]]; then _genie "$@"; else compdef _genie {_COMMANDS}; fi',
    ]
