"""The files under a folder by age, and what each limit on age would free."""

from dataclasses import dataclass

from genie_tui.engine.scan.tree import AgeBucket, Tree

LIMITS = (7, 14, 30, 90)


@dataclass(frozen=True)
class Limit:
    """The files that are older than `days`."""

    days: int
    bytes: int
    files: int


@dataclass(frozen=True)
class Histogram:
    """By time of last change. Hard-linked files are left out: removing one name frees nothing."""

    buckets: tuple[AgeBucket, ...]
    """Youngest first."""

    @property
    def bytes(self) -> int:
        return sum(bucket.bytes for bucket in self.buckets)

    @property
    def files(self) -> int:
        return sum(bucket.files for bucket in self.buckets)

    @property
    def limits(self) -> tuple[Limit, ...]:
        return tuple(map(self.older_than, LIMITS))

    def older_than(self, days: int) -> Limit:
        older = [bucket for bucket in self.buckets if bucket.days >= days]
        return Limit(days, sum(bucket.bytes for bucket in older), sum(bucket.files for bucket in older))


def histogram(tree: Tree, path: str) -> Histogram:
    return Histogram(tuple(tree.ages(path)))
