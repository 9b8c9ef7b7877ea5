"""The native scan worker, compiled for the tests, and a way to talk to either worker directly."""

import marshal
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from genie_tui.engine.scan import native
from genie_tui.engine.scan.protocol import HEADER

SOURCE = Path(native.__file__).parent / "worker.c"
BUILDS = {
    "plain": (["cc", "-O2"], []),
    "sanitized": (["cc", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"], []),
    "aarch64": (["aarch64-linux-gnu-gcc", "-O2", "-static"], ["qemu-aarch64"]),
}


def compiled(tmp_path_factory, build="plain"):
    """The command that runs it."""
    compiler, runner = BUILDS[build]
    for program in (compiler[0], *runner):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    program = tmp_path_factory.getbasetemp() / f"worker-{build}"
    if not program.exists():
        subprocess.run([*compiler, "-Wall", "-Wextra", "-Werror", "-o", program, SOURCE], check=True)
    return [*runner, str(program)]


def transcript(argv, orders, jobs, budget):
    """Every answer of one worker that reads all under `jobs`. It must end cleanly."""
    environ = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environ}
    if os.geteuid() == 0:  # so that permissions count
        argv = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *argv]
    with subprocess.Popen(argv, **options) as worker:

        def send(value):
            message = marshal.dumps(value, 2)
            worker.stdin.write(HEADER.pack(len(message)) + message)
            worker.stdin.flush()

        send(orders)
        answers = []
        while jobs:
            send((jobs, budget))
            while not (message := worker.stdout.read(*HEADER.unpack(worker.stdout.read(HEADER.size)))):
                pass
            answers.append(marshal.loads(message))
            skipped = dict(jobs)
            jobs = [(path, skipped.get(path, [])) for _, path in answers[-1][2]]
    assert worker.returncode == 0
    return answers
