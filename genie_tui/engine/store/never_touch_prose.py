"""The paths that people list under "Never touch" in their own words: in lists, tables or sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from genie_tui.engine.settings.values import LONGEST_PATH

MOST_LISTED = 200_000
_PHRASE = re.compile(
    r"(?:never|do[ _-]?not|don['’]?t|not[ _-]to)[\s_-]*(?:ever )?(?:touch|delete|remove)", re.I
)
_NAME = re.compile(r"/[^\s:]*")  # a path may itself be called do-not-delete
_KEEP_TITLE = re.compile(r"\W*(?:always )?(?:keep|protected)(?:[ _](?:paths|list|files|these))?\W*", re.I)
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|(?=[A-Z]))|\s*<h([1-6])")
_UNDERLINE = re.compile(r"\s*(?:(=)=*|--+)\s*")
_RULER = re.compile(r"[\s|:=*_-]*")
_BULLET = re.compile(r"[\s>]*(?:[-*+•–—](?:\s+|(?=[~`]))|[-•](?=/)|\(?\d+[.)]\s*|<li>)(?:\[[ xX]\]\s*)?")
_NOTHING = re.compile(r"\W*(?:none|nothing|empty|n/a)(?: yet| so far| here)?\W*", re.I)
_CODE = re.compile(r"`+([^`]+)`+")
_EMPHASIS = re.compile(
    r"(?<![\w/*~])(\*{1,3}|_{1,3})(?=[^\s*])((?:(?!\s[*_]).){1,500}?)(?<=[^\s*])\1(?![\w*/])"
)
_TAG = re.compile(r"</?(?:b|i|em|strong|code|li|ul|ol|p|br|td|tr|h\d|details|summary)\s*/?>|file://")
_ESCAPE = re.compile(r"\\([^\w/]|_)")
_START = re.compile(r"""(?<![^\s(\[<"'“‘«|,;:=>])(?:/(?![\s/]|$)|~[\w.-]*/|\$\{?[A-Z_]+\}?/|\*+[/.])""")
_RELATIVE = re.compile(r"""["'“‘]?((?:[\w.-]+[/*]|\*+[\w/.]|[\w-]*\.\w\w|[/~]$).*)""")
_PLACEHOLDER = re.compile(r"\S*(?:\{[^\s{}]*,|<\w+>|\.\.\.|…)")
_UNCLEAR = "genie cannot tell which path this keeps; write it in full, such as `/srv/photos`"


@dataclass
class Prose:
    paths: list[tuple[int, str]] = field(default_factory=list)
    """Each with its line. A path may still have a remark after it: only the disk can say where it ends."""
    problems: list[tuple[int, str]] = field(default_factory=list)


def read_prose(lines: Sequence[str]) -> Prose:
    """Raises `ValueError` if there is too much to search."""
    prose, length = Prose(), 0
    for section in _sections(lines, prose):
        if (
            length := length + sum(len(lines[number - 1][:LONGEST_PATH]) for number in section)
        ) > MOST_LISTED:
            raise ValueError(f"it has more than {MOST_LISTED:,} characters under Never touch")
        before, sentences = len(prose.paths) + len(prose.problems), list[tuple[int, str]]()
        for number in section:
            line, below = lines[number - 1], lines[number] if number < len(lines) else ""
            found = paths_in(line)
            prose.paths += [(number, path) for path in found]
            if len(line) > LONGEST_PATH or any(map(_PLACEHOLDER.match, found)):
                prose.problems.append((number, _UNCLEAR))
            elif not found and number != section[0] and not _is_structure(line, below):
                is_item = _BULLET.match(line) or "|" in line or len(line.split()) == 1
                (prose.problems if is_item else sentences).append((number, _UNCLEAR))
        if before == len(prose.paths) + len(
            prose.problems
        ):  # it is all sentences, and they must mean something
            prose.problems += sentences[:1]
    return prose


def paths_in(line: str, relative: bool = True) -> list[str]:
    """Every path on a line. A relative one counts only in backticks, or at the start of an item or cell."""
    line = _TAG.sub(
        " ", _BULLET.sub("", line[:LONGEST_PATH], 1) if _BULLET.match(line) else line[:LONGEST_PATH]
    )
    found: list[str] = []
    for cell in map(str.strip, re.split(r"(?<!\\)\|", line)):
        spans = [span.strip() for span in _CODE.findall(cell)]
        found += [span for span in spans if _START.match(span) or (relative and _RELATIVE.match(span))]
        found += spans[:1] if relative and cell.lstrip("*_").startswith("`") else []
        # Stars around `/cache/` are bold type, or a glob for every folder of that name.
        found += [match[0] for match in _EMPHASIS.finditer(cell) if match[2][0] == match[2][-1] == "/"]
        bare = _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", _CODE.sub(";;", cell))).strip()
        starts = [match.start() for match in _START.finditer(bare)]
        found += [bare[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
        if relative and starts[:1] != [0] and (name := _RELATIVE.match(bare)) and "://" not in bare:
            found.append(name[1])
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


def _sections(lines: Sequence[str], prose: Prose) -> Iterator[list[int]]:
    """The line numbers of each such section. Elsewhere, "never touch /x" on one line keeps that path."""
    section: list[int] = []
    depth = 0
    for number, whole in enumerate(lines, 1):
        line = whole[:LONGEST_PATH]
        level = _level(line, lines[number] if number < len(lines) else "")
        if section and 0 < level <= depth and not paths_in(line, relative=False):
            yield section
            section = []
        if section:
            section.append(number)
        elif level and _KEEP_TITLE.fullmatch(line):
            section, depth = [number], level
        elif phrase := _PHRASE.search(_NAME.sub(lambda name: " " * len(name[0]), line)):
            named = paths_in(line[phrase.end() :], relative=False) or paths_in(line, relative=False)
            is_label = line.rstrip(" *_").endswith(":") or not re.search(
                r"\w", _PHRASE.sub("", line).strip("_")
            )
            if level or is_label:
                section, depth = [number], level or 6
            else:
                prose.paths += [(number, path) for path in named]
    yield from [section] if section else []


def _level(line: str, below: str) -> int:
    """A heading's level, or 0."""
    if heading := _HEADING.match(line):
        return len(heading[1]) if heading[1] else int(heading[2])
    underline = _UNDERLINE.fullmatch(below)
    if underline and line.strip() and not _BULLET.match(line) and not paths_in(line):
        return 1 if underline[1] else 2
    return 0


def _is_structure(line: str, below: str) -> bool:
    """A ruler, a table's header, a sub-heading, a label above more items, or a comment."""
    text = _TAG.sub("", line).strip()
    if _RULER.fullmatch(text) or _NOTHING.fullmatch(text) or _level(line, below):
        return True
    header = "|" in line and "-" in below and _RULER.fullmatch(below)
    label = text.rstrip("*_").endswith(":") or (text.startswith("**") and text.endswith("**"))
    return bool(header or label or text.startswith("<!--"))
