"""What is built: the native scan worker, where there is a C compiler, and the catalog's JSON."""

import json
import os
from glob import glob
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

CATALOG = "genie_tui/engine/catalog/data"
NATIVE = "genie_tui/engine/scan/native"


class BuildWorker(build_ext):
    """The worker is a program and not a module, so it needs none of Python's headers."""

    def get_ext_filename(self, name):
        return f"{name.replace('.', '/')}-{os.uname().machine}"

    def build_extension(self, extension):
        objects = self.compiler.compile(extension.sources, self.build_temp, extra_postargs=["-O2", "-g0"])
        self.compiler.link_executable(objects, self.get_ext_fullpath(extension.name))


class BuildWithCatalog(build_py):
    """Saves the product files as JSON too, which every start then reads many times faster."""

    def run(self):
        super().run()
        if self.editable_mode or not find_spec("yaml"):  # a build without isolation may lack it
            return
        import yaml

        files = sorted(Path(CATALOG).glob("*.yaml"))
        parsed = {file.name: yaml.safe_load(file.read_bytes()) for file in files}
        Path(self.build_lib, CATALOG, "parsed.json").write_text(json.dumps(parsed))


worker = Extension(
    f"{NATIVE.replace('/', '.')}.worker", [f"{NATIVE}/worker.c"], depends=glob(f"{NATIVE}/*.h"), optional=True
)
setup(ext_modules=[worker], cmdclass={"build_ext": BuildWorker, "build_py": BuildWithCatalog})
