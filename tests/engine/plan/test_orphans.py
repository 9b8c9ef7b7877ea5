import shlex
import subprocess

from tests.support.machine import MIB
from tests.support.surveys import approve, items, scanned


def test_an_unused_runtime_is_proposed_and_a_used_one_is_not(machine):
    unused, used, served = (machine.folder(f"/opt/{name}") for name in ("python", "other", "served"))
    for top in (unused, used, served):
        machine.file(top / "bin/python3", b"\x7fELF")
        machine.file(top / "lib/big", MIB)
    machine.file("/srv/app/env/pyvenv.cfg", f"home = {used}/bin\n")
    machine.file("/etc/supervisor/conf.d/app.conf", f"command={served}/bin/python3 -m app\n")
    proposals = items(machine, "orphans.runtime")
    assert set(proposals) == {unused}
    approve(machine, proposals)
    assert not unused.exists()


def test_without_a_gpu_a_toolkit_is_proposed_and_a_python_stack_gets_advice(machine):
    toolkit = machine.file("/opt/cuda-12.1/lib64/libcublas.so", 2 * MIB).parents[1]
    stack = machine.file("/srv/env/lib/python3.11/site-packages/nvidia/cublas/libcublas.so", 2 * MIB).parents[
        1
    ]
    assert set(items(machine, "orphans.cuda")) == {toolkit}
    (advice,) = scanned(machine).advice
    assert advice.path == str(stack) and "whl/cpu" in advice.command
    machine.file("/sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n")
    assert not items(machine, "orphans.cuda") and not scanned(machine).advice


def test_the_advice_on_a_twin_model_store_merges_it_first(machine):
    for home, blobs in (("/srv/a", "123"), ("/srv/b b", "14")):
        machine.folder(f"{home}/models/manifests")
        for blob in blobs:
            machine.file(f"{home}/models/blobs/sha256-{blob}", MIB)
    (advice,) = scanned(machine).advice
    assert (advice.path, advice.bytes) == (str(machine.path("/srv/b b/models")), MIB)
    merge, then = advice.command.split(" && ")
    subprocess.run(shlex.split(merge), check=True)
    assert machine.path("/srv/a/models/blobs/sha256-4").exists()
    assert shlex.split(then) == ["genie", "--remove", advice.path]
