"""The `retention` setting: the operator's own limits on the files under a folder."""

import fnmatch
from dataclasses import dataclass

from genie_tui.engine.model import Action
from genie_tui.engine.system.paths import within


@dataclass(frozen=True)
class Retention:
    path: str
    match: str = "*"
    older_than_days: float = 0
    keep_newest: int = 0
    """With both limits, a file must pass both. 0 is no limit."""
    then: Action = Action.DELETE
    to: str = ""
    packed: bool = False
    """Whether an offload's archive is compressed."""
    origin: str = ""
    """The file and line that it was written on."""

    def takes(self, name: str) -> bool:
        if self.then is Action.COMPRESS and name.endswith((".gz", ".xz", ".bz2", ".zst", ".zip", ".tgz")):
            return False
        return self.match == "*" or fnmatch.fnmatchcase(name, self.match)

    def covers(self, path: str) -> bool:
        return within(path, self.path) and self.takes(path.rpartition("/")[2])

    @property
    def narrowness(self) -> tuple[int, int, bool]:
        """Between two entries for a file, the deeper path decides, then the longer match, then an offload."""
        return len(self.path), len(self.match.replace("*", "")), self.then is Action.OFFLOAD

    @property
    def in_words(self) -> str:
        age = f"over {self.older_than_days:g} days old" if self.older_than_days else ""
        rank = f"not among the newest {self.keep_newest:,}" if self.keep_newest else ""
        return " and ".join(filter(None, (age, rank)))
