"""Builds the native scan worker where there is a C compiler. All else is in pyproject.toml."""

import os
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = "genie_tui/engine/scan/native"


class BuildWorker(build_ext):
    """The worker is a program and not a module, so it needs none of Python's headers."""

    def get_ext_filename(self, name):
        return f"{name.replace('.', '/')}-{os.uname().machine}"

    def build_extension(self, extension):
        objects = self.compiler.compile(extension.sources, self.build_temp, extra_postargs=["-O2", "-g0"])
        self.compiler.link_executable(objects, self.get_ext_fullpath(extension.name))


worker = Extension(
    f"{NATIVE.replace('/', '.')}.worker", [f"{NATIVE}/worker.c"], depends=glob(f"{NATIVE}/*.h"), optional=True
)
setup(ext_modules=[worker], cmdclass={"build_ext": BuildWorker})
