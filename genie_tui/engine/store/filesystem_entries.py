"""The manifest inside a FILESYSTEM.md, read line by line: the original script's is not valid YAML."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from markdown_it import MarkdownIt

from genie_tui.engine.settings.values import LONGEST_PATH, split_list, unquote
from genie_tui.engine.store.never_touch_prose import MOST_LISTED, read_prose
from genie_tui.engine.text import show

NEVER_TOUCH = "never_touch"
TIERS = {"tier_1_safe": 1, "tier_2_low_risk": 2, "tier_3_analysis_only": 3}
MAP_LABEL = "text genie-map"
GROUPS = (*TIERS, NEVER_TOUCH)

_PROSE_KEYS = ("description", "reason")
_KEYS = (
    *("id", "path", "pattern", "action", "requires_confirmation", *_PROSE_KEYS),
    *("max_age_days", "max_age_hours", "compress_age_days", "delete_compressed_age_days"),
)
_HEADING = re.compile(r"""\s*["']?(\w[\w -]*?)["']?\s*:(.*)""")
_FIELD = re.compile(r"""["']?([A-Za-z_][\w-]*)["']?\s*:(?:\s+(.*)|([/~].*))?""")
_FLOW_FIELD = re.compile(r"""["']?\b(\w+)["']?\s*:\s*("[^"]*"|'[^']*'|[^,]*)""")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*(?:#.*)?""")
_COMMENT = re.compile(r"(?:^|\s+)#.*")
_LONG_GAP = re.compile(r"\s{65,}")
_MOST_LINES, _MOST_ENTRIES = 50_000, 5_000


@dataclass(frozen=True)
class ListedPath:
    group: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Block:
    """A fenced block. `start` and `end` index its first line and its closing fence."""

    start: int
    end: int
    label: str


@dataclass
class Listing:
    entries: list[ListedPath] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """Line numbers, each with what could not be understood there."""
    blocks: list[Block] = field(default_factory=list)


@lru_cache(maxsize=16)  # the files are read again before every deletion
def parse(text: str) -> Listing:
    """Every entry that can be understood. Raises `ValueError` if the file is too big to be searched."""
    if text.count("\n") > _MOST_LINES:
        raise ValueError(f"it has more than {_MOST_LINES:,} lines")
    lines, manifest = [_LONG_GAP.sub(" " * 64, line) for line in text.split("\n")], Listing()
    if "\0" in text:
        manifest.problems.append((text.count("\n", 0, text.index("\0")) + 1, "it is not text"))
    prose, length = lines.copy(), 0
    for block in fenced_blocks(lines):
        inside = range(block.start, block.end)
        if is_manifest := any(_resembles_group(lines[index]) for index in inside):
            manifest.blocks.append(block)
            if (length := length + sum(len(lines[index][:LONGEST_PATH]) for index in inside)) > MOST_LISTED:
                raise ValueError(f"it has more than {MOST_LISTED:,} characters of YAML")
            reader = _Reader(manifest)
            for index in inside:
                reader.take(index + 1, lines[index].expandtabs(2).rstrip())
        for index in inside:  # in any other block, a path counts as it does outside; a comment is no heading
            is_prose = not is_manifest and block.label != MAP_LABEL and not lines[index].startswith("#")
            prose[index] = lines[index] if is_prose else ""
        prose[block.start - 1] = ""
        prose[block.end : block.end + 1] = [""]
    _read_prose(manifest, prose)
    if len(manifest.entries) > _MOST_ENTRIES:
        raise ValueError(f"it has more than {_MOST_ENTRIES:,} entries")
    manifest.problems += [
        (entry.line, "this never_touch entry has no path")
        for entry in manifest.entries
        if entry.group == NEVER_TOUCH and not (entry.fields.get("path") or entry.fields.get("pattern"))
    ]
    return manifest


def fenced_blocks(lines: list[str]) -> Iterator[Block]:
    """A block that is never closed ends with the file."""
    markdown = MarkdownIt("zero").enable("fence").disable("inline")
    for token in markdown.parse("".join(line[:200] + "\n" for line in lines)):
        if token.type == "fence" and token.map:
            start = token.map[0] + 1
            yield Block(start, start + token.content.count("\n"), token.info.strip())


def group_of(line: str) -> str | None:
    """The group that a line opens, if it opens one."""
    name = _heading_name(line)
    return name if name in GROUPS else None


def _heading_name(line: str) -> str:
    match = _HEADING.fullmatch(line[:LONGEST_PATH])
    return re.sub("[ -]", "_", match[1].lower()) if match else ""


def _resembles_group(line: str) -> bool:
    name = _heading_name(line) or line.strip()
    return len(name) < 30 and bool(difflib.get_close_matches(name, GROUPS, 1, 0.85))


def _read_prose(manifest: Listing, lines: list[str]) -> None:
    """The original script also listed paths under a "Never touch" heading, and people add theirs there."""
    prose = read_prose(lines)
    manifest.entries += [ListedPath(NEVER_TOUCH, number, {"path": path}) for number, path in prose.paths]
    manifest.problems += prose.problems
    manifest.problems += [
        (number, "never_touch is outside a ```yaml block")
        for number, line in enumerate(lines, 1)
        if line.strip().startswith(NEVER_TOUCH + ":")
    ]


@dataclass
class _Reader:
    manifest: Listing
    group: str = ""
    entry: ListedPath | None = None
    prose: tuple[str, int] | None = None
    """The key and column of a description or reason, which may go on over more lines."""

    def take(self, number: int, line: str) -> None:
        content = line.strip()
        if not content or content.startswith("#") or content in ("---", "..."):
            return
        try:
            if len(line) > LONGEST_PATH:
                raise ValueError(f"this line is longer than {LONGEST_PATH:,} characters")
            if group := group_of(line):
                self._open(group, number, _COMMENT.sub("", line.partition(":")[2]).strip())
            elif not self._continues_prose(line):
                self._content(number, line)
        except ValueError as error:
            self.manifest.problems.append((number, str(error)))

    def _open(self, group: str, number: int, inline: str) -> None:
        self.group, self.entry, self.prose = group, None, None
        if "{" in inline.replace("${", ""):
            for mapping in re.findall(r"\{[^{}]*\}", inline) or [inline]:
                self._item(number, mapping, 0)
        elif inline.startswith("[") and not inline.endswith("]"):
            raise ValueError("write a list on one line, or one '- path: ...' to a line")
        elif inline not in ("null", "~"):
            for path in split_list(inline):
                self._start(number).fields["path"] = path

    def _continues_prose(self, line: str) -> bool:
        content = line.lstrip()
        named = _FIELD.fullmatch(content.removeprefix("-").strip())
        if not self.entry or not self.prose or len(line) - len(content) <= self.prose[1]:
            return False
        if (named and named[1].lower() in _KEYS) or re.match(r"-\s+[/~]", content):
            return False
        key = self.prose[0]
        self.entry.fields[key] = f"{self.entry.fields[key]} {content}".strip()
        return True

    def _content(self, number: int, line: str) -> None:
        content = line.lstrip()
        column, self.prose = len(line) - len(content), None
        named = _FIELD.fullmatch(content)
        if named and named[1].lower() not in _KEYS and (not column or _resembles_group(line)):
            self.group, self.entry = "", None  # what follows must not pass for more of the group above
            if _resembles_group(line):
                raise ValueError(f"unknown group '{show(named[1])}'; the groups are {', '.join(GROUPS)}")
        elif not self.group:
            raise ValueError(f"this line is in none of the groups {', '.join(GROUPS)}")
        elif content.startswith(("-", "* ")):
            self._item(number, content[1:].strip(), column + 2)
        elif named:
            self._field(number, named, column)
        elif self.entry and self.entry.fields.get("path") == "":
            self.entry.fields["path"] = _scalar(content)  # a long path, on the line below its key
        elif content != "[]":
            raise ValueError("expected '- path: ...' or 'key: value'")

    def _item(self, number: int, content: str, column: int) -> None:
        self.entry = None
        if content.startswith("{"):
            pairs = _FLOW_FIELD.findall(_COMMENT.sub("", content).removeprefix("{").removesuffix("}"))
            self._start(number).fields.update((key.lower(), _scalar(value)) for key, value in pairs)
        elif named := _FIELD.fullmatch(content):
            self._field(number, named, column)
        elif path := _scalar(content):
            self._start(number).fields["path"] = path

    def _field(self, number: int, named: re.Match[str], column: int) -> None:
        key, typed = named[1].lower(), (named[2] or named[3] or "").strip()
        if key not in _KEYS and not typed:
            self.entry = None  # a label above an entry's keys
            return
        typed = "" if re.fullmatch(r"[|>][+-]?", typed) else typed
        entry = self.entry if self.entry and key not in self.entry.fields else self._start(number)
        if key in _PROSE_KEYS:
            entry.fields[key] = unquote(typed)
            self.prose = (key, column)
        elif key == "path" and typed.startswith("[") and typed.endswith("]"):
            raise ValueError("path takes one value; give each path an entry of its own")
        elif key not in _KEYS and self.group == NEVER_TOUCH and typed.lstrip("[\"' ").startswith(("/", "~/")):
            raise ValueError(f"a path is kept only as 'path: ...', not as '{show(key)}: ...'")
        else:
            entry.fields[key] = _scalar(typed)

    def _start(self, number: int) -> ListedPath:
        self.entry = ListedPath(self.group, number)
        self.manifest.entries.append(self.entry)
        return self.entry


def _scalar(typed: str) -> str:
    typed = typed.strip()
    if not typed.startswith(("'", '"')):
        return unquote(_COMMENT.sub("", typed))
    if not (quoted := _QUOTED.fullmatch(typed)):
        raise ValueError("a quote is not closed")
    inside = quoted[1][1:-1]
    if typed[0] == "'":
        return inside.replace("''", "'")
    try:
        return inside.encode("latin-1", "backslashreplace").decode("unicode_escape")
    except UnicodeError:
        raise ValueError("a backslash in double quotes must be doubled") from None
