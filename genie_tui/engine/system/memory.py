"""How much memory this process could take without squeezing anything else."""

import re

from genie_tui.engine.system.paths import lineage, read_head

# For each version of cgroups: its line in /proc/self/cgroup, where it is mounted, its limit and its use.
_CGROUPS = (
    (r"^0::(/.*)", "/sys/fs/cgroup", "memory.max", "memory.current"),
    (r"^\d+:memory:(/.*)", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
)


def spare_memory() -> int:
    """Bytes: what the kernel calls available, or less under a container's or a service's limit."""
    spare = [_number("/proc/meminfo", r"MemAvailable: +(\d+)") * 1024]
    for line, top, limit_file, use_file in _CGROUPS:
        for group in re.findall(line, _text("/proc/self/cgroup"), re.M):
            for folder in lineage(group):
                if limit := _number(f"{top}{folder}/{limit_file}"):
                    reclaimable = _number(f"{top}{folder}/memory.stat", r"inactive_file (\d+)")
                    spare.append(limit - _number(f"{top}{folder}/{use_file}") + reclaimable)
    return max(0, min(spare))


def _text(path: str) -> str:
    return read_head(path, 1 << 16).decode(errors="surrogateescape")


def _number(path: str, pattern: str = r"(\d+)") -> int:
    found = re.search(pattern, _text(path))
    return int(found[1]) if found else 0
