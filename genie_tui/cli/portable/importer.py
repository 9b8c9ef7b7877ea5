"""Imports from a one-file build, which keeps bytecode for several Pythons in `bytecode/MAGIC/`."""

import marshal
import os
import sys
from importlib.util import MAGIC_NUMBER
from types import CodeType
from zipimport import zipimporter


class Importer(zipimporter):
    """zipimport knows the bytecode of one Python only, and otherwise compiles every module twice."""

    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return stem + ("/__init__.py" if self.is_package(fullname) else ".py")

    def get_code(self, fullname: str) -> CodeType:
        path = self.get_filename(fullname)
        try:
            code: CodeType = marshal.loads(
                self.get_data(f"bytecode/{MAGIC_NUMBER.hex()}{path[len(self.archive) :]}c")
            )
        except OSError:
            return compile(self.get_data(path), path, "exec", dont_inherit=True)
        return code


def install(archive: str) -> None:
    def importer_for(path: str) -> Importer:
        if not (path + "/").startswith(archive + "/") or path.startswith(archive + "/lib/"):
            raise ImportError(path)  # lib/ is the standalone file's standard library
        return Importer(path)

    sys.path[0] = archive
    sys.path_hooks.insert(0, importer_for)
    for path in [path for path in sys.path_importer_cache if (path + "/").startswith(archive + "/")]:
        del sys.path_importer_cache[path]
