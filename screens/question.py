"""One question with a typed answer."""

import os
from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events

from genie_tui.engine.errors import BadInput
from genie_tui.engine.system.volumes import list_volumes
from genie_tui.engine.text import show, size
from genie_tui.screens.base import PageScreen, edit
from genie_tui.screens.triage import Triage
from genie_tui.widgets.paint import fit, line, prose


class QuestionScreen(PageScreen[str | None]):
    KEYS = (("Enter", "go on"), ("Esc", "cancel"))

    def __init__(
        self, question: str, notes: Sequence[str], check: Callable[[str], object], typed: str = ""
    ) -> None:
        """`check` raises `BadInput` for an answer that will not do."""
        super().__init__()
        self._question, self._notes, self._check, self._typed = question, notes, check, typed

    def head(self) -> list[Text]:
        return [*prose(self._question, self.width, style="bold"), line()]

    def page(self) -> list[Text]:
        return [text for note in self._notes for text in prose(note, self.width)]

    def details(self) -> list[Text]:
        return [line(" > ", fit(self._typed, self.width - 6), (" ", "reverse"))]

    def takes(self, event: events.Key) -> bool:
        super().takes(event)
        if event.key == "enter":
            self._submit()
        elif (typed := edit(self._typed, event)) is not None:
            self._typed = typed
            self.redraw()
        return event.key == "enter" or event.is_printable

    def _submit(self) -> None:
        try:
            self._check(self._typed)
        except BadInput as error:
            self.tell(str(error), "bold red")
        else:
            self.dismiss(self._typed)

    def on_paste(self, event: events.Paste) -> None:
        self._typed += event.text.partition("\n")[0].strip()
        self.redraw()


def ask_destination(triage: Triage, path: str) -> QuestionScreen:
    here = triage.volume and triage.volume.mount.device
    volumes = [v for v in list_volumes(triage.session.host) if not (v.mount.in_memory or v.mount.read_only)]
    others = sorted((v for v in volumes if v.mount.device != here), key=lambda volume: -volume.free_bytes)
    notes = [
        "It is packed into an archive there, which is read back and compared before anything is removed.",
        "Other disks:" if others else "No other disk is mounted." * (not triage.session.host.spare_folder),
        *(f"{show(volume.point)}: {size(volume.free_bytes)} free" for volume in others),
    ]
    suggestion = triage.session.host.spare_folder or (others[0].point if others else "")
    return QuestionScreen(f"Offload {show(path)} to which folder?", notes, _check_folder, suggestion)


def _check_folder(typed: str) -> None:
    if not (os.path.isabs(typed) and os.path.isdir(typed)):
        raise BadInput(f"'{show(typed)}' is not the full path of a folder.")
