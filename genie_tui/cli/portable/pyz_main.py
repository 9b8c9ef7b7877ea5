"""The `__main__.py` of genie.pyz. Any Python must be able to parse it, so that an old one can hand over."""

import os
import sys

# The same test as in far_side.sh. A python3.N may be a version manager's stub, or lack SQLite.
FIT = "import sys, bz2, ctypes, lzma, sqlite3, zlib; sys.exit(sys.version_info < (3, 11))"

if __name__ == "__main__":
    sys.dont_write_bytecode = True
    archive = os.path.abspath(sys.path[0])

    if sys.version_info < (3, 11):  # noqa: UP036
        import subprocess

        folders = os.environ.get("PATH", "").split(":")
        folders.extend(["/usr/local/bin", "/usr/bin"])  # cron and sudo shorten PATH
        for minor in range(11, 30):
            for folder in filter(os.path.isabs, folders):
                python = os.path.join(folder, "python3." + str(minor))
                with open(os.devnull, "r+") as null:
                    check = [python, "-IB", "-c", FIT]
                    if os.access(python, os.X_OK) and not subprocess.call(check, stdin=null, stderr=null):
                        os.execv(python, [python, "-IB", archive] + sys.argv[1:])  # noqa: RUF005
        sys.stderr.write(
            "genie: needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ". "
            "The standalone file needs no Python.\n"
        )
        sys.exit(2)

    from genie_tui.cli.portable.importer import install

    install(archive)

    from genie_tui.cli.main import run

    run()
