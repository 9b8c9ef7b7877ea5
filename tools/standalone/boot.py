"""The first Python that the standalone file runs, as `genie_boot`. launcher.c has put the machine code in
memory, and its first argument says where: `NAME=DESCRIPTOR ...`. A name without a dot is a module's."""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

DESCRIPTORS = {name: int(fd) for name, fd in (pair.split("=") for pair in sys.argv[1].split())}
ARCHIVE = f"/proc/self/fd/{DESCRIPTORS['genie.zip']}"
ASIDE = "GENIE_ASIDE_"


class Extensions:
    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        if name not in DESCRIPTORS or "." in name:
            return None
        path = f"/proc/self/fd/{DESCRIPTORS[name]}"
        return ModuleSpec(name, ExtensionFileLoader(name, path), origin=path)


def tidy_up() -> None:
    """The programs that genie runs get the operator's environment, and none of these descriptors."""
    for fd in DESCRIPTORS.values():
        os.set_inheritable(fd, False)
    del os.environ["PYTHONHOME"], os.environ["LD_PRELOAD"]
    for name in [name for name in os.environ if name.startswith(ASIDE)]:
        os.environ[name.removeprefix(ASIDE)] = os.environ.pop(name)
    with open("/proc/self/comm", "w") as title:
        title.write("genie")


def own_path() -> str:
    """A path that will stay good: a file that was started through /proc may have no other."""
    path = os.readlink(ARCHIVE)
    lasting = os.path.exists(path) and not sys.argv[0].startswith("/proc/")
    return path if lasting else ARCHIVE.replace("self", os.readlink("/proc/self"))


def main() -> None:
    del sys.argv[:2]
    sys.meta_path.insert(0, Extensions)
    tidy_up()
    sys.frozen, sys.executable = True, own_path()
    sys.path[:] = ARCHIVE, os.path.dirname(__file__)

    from genie_tui.cli.portable.importer import install

    install(ARCHIVE)
    if (
        sys.argv[1:] and sys.argv[1].startswith("-I") and "-c" in sys.argv
    ):  # genie's children: `python -I -c CODE`
        at = sys.argv.index("-c")
        code, sys.argv[:] = sys.argv[at + 1], ["-c", *sys.argv[at + 2 :]]
        exec(code, vars(sys.modules["__main__"]))
        sys.stdout.flush()
        os._exit(0)  # an orderly end stops threads through libgcc_s, which is no part of glibc

    from genie_tui.cli.main import run

    run()
