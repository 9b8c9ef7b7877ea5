"""The `__main__.py` of genie.pyz. Any Python must be able to parse it, so that an old one can say so."""

import sys

sys.dont_write_bytecode = True

if sys.version_info < (3, 11):  # noqa: UP036
    sys.stderr.write("genie: needs Python 3.11 or newer, and this is " + sys.version.split()[0] + "\n")
    sys.exit(2)

import marshal
import os
from importlib.util import MAGIC_NUMBER
from zipimport import zipimporter

ARCHIVE = os.path.abspath(sys.path[0])


class Importer(zipimporter):
    """zipimport knows the bytecode of one Python only, and otherwise compiles every module twice."""

    def get_filename(self, name):
        stem = os.path.join(self.archive, self.prefix, name.rpartition(".")[2])
        return stem + ("/__init__.py" if self.is_package(name) else ".py")

    def get_code(self, name):
        path = self.get_filename(name)
        try:
            return marshal.loads(self.get_data("bytecode/" + MAGIC_NUMBER.hex() + path[len(ARCHIVE) :] + "c"))
        except OSError:
            return compile(self.get_data(path), path, "exec", dont_inherit=True)


def importer_for(path):
    if not (path + "/").startswith(ARCHIVE + "/"):
        raise ImportError(path)
    return Importer(path)


sys.path[0] = ARCHIVE
sys.path_hooks.insert(0, importer_for)
sys.path_importer_cache.pop(ARCHIVE, None)

from genie_tui.cli.main import run

run()
