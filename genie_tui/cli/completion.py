"""`--completion bash|zsh`: a completion script, generated from the parser."""

from argparse import Action, Namespace

from genie_tui.cli.output import Output
from genie_tui.cli.parser import build_parser
from genie_tui.engine.session import Session

_COMMANDS = "genie genie-tui"
_PATHS = {"PATH": ("-f", "_files"), "FILE": ("-f", "_files"), "DIR": ("-d", "_files -/")}


def run(args: Namespace, session: Session, out: Output) -> None:
    options = [action for action in build_parser()._actions if action.option_strings]
    out.say(*(_bash if args.completion == "bash" else _zsh)(options))


def _words(option: Action) -> str:
    return "last" if option.metavar == "RUN" else " ".join(map(str, option.choices or ()))


def _bash(options: list[Action]) -> list[str]:
    cases = []
    for option in (option for option in options if option.nargs != 0):
        how = _PATHS[str(option.metavar)][0] if option.metavar in _PATHS else f'-W "{_words(option)}"'
        cases.append(f"    {'|'.join(option.option_strings)}) how=({how}) ;;")
    flags = " ".join(flag for option in options for flag in option.option_strings)
    return [
        "_genie() {",
        "  local word=${COMP_WORDS[COMP_CWORD]} how=(-f)",
        "  case ${COMP_WORDS[COMP_CWORD-1]} in",
        *cases,
        "  esac",
        f'  [[ $word == -* ]] && how=(-W "{flags}")',
        '  mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "$word")',
        "}",
        f"complete -o filenames -F _genie {_COMMANDS}",
    ]


def _zsh(options: list[Action]) -> list[str]:
    specs = []
    for option in options:
        about = str(option.help).replace("'", "'\\''").replace(":", r"\:")
        values = _PATHS[str(option.metavar)][1] if option.metavar in _PATHS else f"({_words(option)})"
        value = "" if option.nargs == 0 else f"{'::' if option.nargs == '?' else ':'}{option.dest}:{values}"
        repeat = "*" if type(option).__name__ == "_AppendAction" else ""
        specs += [f"    '{repeat}{flag}[{about}]{value}' \\" for flag in option.option_strings]
    return [
        f"#compdef {_COMMANDS}",
        "_genie() {",
        "  _arguments \\",
        *specs,
        "    '::path:_files'",
        "}",
        f'if [[ $funcstack[1] == _genie ]]; then _genie "$@"; else compdef _genie {_COMMANDS}; fi',
    ]
