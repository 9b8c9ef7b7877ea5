"""The little of a shell's behaviour that reading a script needs: its state, built-ins and functions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from genie_tui.engine.jobs.shell import UNKNOWN, Typed
from genie_tui.engine.jobs.steps import Step

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
# For each wrapper: its options that take a value, and how many operands come before the command.
_WRAPPERS = {
    **dict.fromkeys(("exec", "nohup", "command", "chronic", "setsid", "stdbuf", "systemd-cat"), ("", 0)),
    "sudo": ("ug", 0),
    "env": ("uC", 0),
    "nice": ("n", 0),
    "ionice": ("cn", 0),
    "time": ("fo", 0),
    "timeout": ("ks", 1),
    "flock": ("wE", 1),
}


@dataclass
class Shell:
    """What a shell knows at one point of a script."""

    source: str
    variables: dict[str, str]
    cwd: str | None
    via: tuple[str, ...] = ()
    depth: int = 0
    stops_on_error: bool = False
    pipefail: bool = False
    after: Step | None = None
    functions: dict[str, list[Typed]] = field(default_factory=dict)

    def child(self) -> "Shell":
        return replace(self, variables=dict(self.variables), depth=self.depth + 1)


def gives_up(commands: list[Typed]) -> bool:
    """Whether what follows `||` ends the script: `exit`, `die`, or a group that holds one."""
    group = commands[:1] and commands[0].words[:1] == ("{",)
    inside = takewhile(lambda typed: "}" not in typed.words, commands) if group else commands[:1]
    return any(word in ("exit", "die") for typed in inside for word in typed.words[:2])


def apply_builtin(step: Step, shell: Shell) -> bool:
    """Apply a command that changes the shell itself."""
    name, *rest = step.words
    if name in ("cd", "pushd"):
        shell.cwd = step.paths[-1] if rest else shell.variables.get("HOME")
        shell.variables["PWD"] = shell.cwd or UNKNOWN
    elif name == "set":
        for word, following in zip(rest, [*rest[1:], ""], strict=False):
            if re.match(r"[-+][a-zA-Z]*e", word) or (word[-1:] == "o" and following == "errexit"):
                shell.stops_on_error = word[0] == "-"
            if following == "pipefail":
                shell.pipefail = word[:1] == "-"
    elif name == "for" and rest:
        shell.variables[rest[0]] = _any_of(" ".join(rest[2:]).split())
    elif name == "read":
        shell.variables.update(dict.fromkeys(rest, UNKNOWN))
    return name in ("cd", "pushd", "set", "for", "read")


def _any_of(values: list[str]) -> str:
    """A loop's values as one pattern. Paths are noted where the loop lists them."""
    if len(values) == 1:
        return values[0]
    return "{" + ",".join(values) + "}" if values and "/" not in "".join(values) else UNKNOWN


def pass_arguments(arguments: Sequence[str], shell: Shell) -> None:
    for number in range(1, 10):
        shell.variables.pop(str(number), None)
    shell.variables.update({str(number): word for number, word in enumerate(arguments, 1)})
    shell.variables["@"] = "\0".join(arguments)


def unwrapped(words: list[str]) -> list[str]:
    while words and (wrapper := _WRAPPERS.get(os.path.basename(words[0]))):
        (valued, operands), at = wrapper, 1
        while at < len(words) and (words[at].startswith("-") or ASSIGNMENT.match(words[at])):
            at += 2 if len(words[at]) == 2 and words[at][1] in valued else 1
        words = words[at + operands :]
        if words[:1] == ["-c"]:
            words = ["sh", *words]
    return words


def without_functions(commands: list[Typed], functions: dict[str, list[Typed]]) -> Iterator[Typed]:
    """The commands that run at once. Function bodies go to `functions`, to be read where they are called."""
    body: list[Typed] | None = None
    braces = 0
    for typed, following in zip(commands, [*commands[1:], None], strict=False):
        named = typed.words[1:] if typed.words[:1] == ("function",) else ()
        if typed.then == "(" and len(typed.words) == 1 and following and not following.words:
            named = typed.words
        if body is None and named:
            body = functions[named[0]] = []
            typed = replace(typed, words=named[1:])
        if body is None:
            yield typed
            continue
        body.append(typed)
        braces += typed.words.count("{") - typed.words.count("}")
        if braces <= 0 and typed.words:
            body, braces = None, 0
