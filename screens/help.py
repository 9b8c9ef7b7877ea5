"""The keys, and what the verdicts and signs mean."""

from rich.text import Text

from genie_tui.engine.model import Verdict
from genie_tui.screens.base import PageScreen, bind
from genie_tui.widgets.paint import VERDICT_COLOURS, line, prose

_LOOK = (
    ("arrows hjkl", "move, open, go up"),
    ("Enter Bksp", "open, go up"),
    ("s n C M", "sort: size name count age"),
    ("g  a", "by growth; apparent size"),
    ("/  i  r", "filter, details, rescan"),
    ("t  A  b", "treemap, ages, big files"),
    ("w", "where the space went"),
    ("D  v  H", "databases volumes history"),
)
_FREE = (
    ("p", "proposals: the guided way"),
    ("Space  u", "mark; unmark all"),
    ("d", "delete marks, or this row"),
    ("T", "trim a log, even in use"),
    ("O", "offload to another disk"),
    ("K", "keep for good"),
    ("Esc", "back, or cancel"),
    ("q  Ctrl+C", "quit"),
)
_VERDICTS = {
    Verdict.AUTO: "Safe: a rule has evidence. --clean takes these.",
    Verdict.OWNER: "Your decision: probably fine, or unknown.",
    Verdict.GUARDED: "The only copy of something: you also type its name.",
    Verdict.NEVER: "Live or vital: refused, with the proper way to shrink it.",
}
_SIGNS = (
    "Sizes are disk blocks. ~ is still being scanned; > has unreadable parts. Under 'can go', "
    "a size is safe, and a size with ? is your decision. "
    "No key deletes: you always see the list and type a word."
)


class HelpScreen(PageScreen[None]):
    BINDINGS = bind(("question_mark", "back"))

    def page(self) -> list[Text]:
        left = [line((" Look", "bold")), *(line((f"  {key:<12}", "cyan"), does) for key, does in _LOOK)]
        right = [
            line((" Free space", "bold")),
            *(line((f"  {key:<11}", "cyan"), does) for key, does in _FREE),
        ]
        keys = [*left, line(), *right]
        if self.width >= 80:
            keys = [
                line(one, " " * (40 - one.cell_len), other) for one, other in zip(left, right, strict=True)
            ]
        verdicts = [line((" Verdicts", "bold"))]
        for verdict, meaning in _VERDICTS.items():
            first, *rest = prose(meaning, self.width, 11)
            verdicts += [line((f"  {verdict:<9}", VERDICT_COLOURS[verdict]), first[11:]), *rest]
        return [*keys, line(), *verdicts, line(), *prose(_SIGNS, self.width)]
