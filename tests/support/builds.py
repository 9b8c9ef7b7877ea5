"""The one-file builds, each made once for a whole run of the tests."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"
MACHINE = os.uname().machine


@pytest.fixture(scope="session")
def pyz(tmp_path_factory):
    return built(tmp_path_factory, "build-pyz", "genie.pyz")


@pytest.fixture(scope="session")
def standalone(tmp_path_factory):
    need("micromamba", "gcc")
    return built(tmp_path_factory, "build-standalone", f"genie-{MACHINE}")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def built(tmp_path_factory, tool, name):
    """The file lies alone in its folder."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    path, lock = shared / f"built-{name}" / name, os.open(TOOLS / tool, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            ran = subprocess.run([sys.executable, TOOLS / tool, path], capture_output=True, text=True)
            assert ran.returncode == 0, ran.stderr
    finally:
        os.close(lock)
    return path
