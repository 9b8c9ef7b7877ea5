import subprocess
import sys

from genie_tui.engine.insight.findings.model_stores import model_stores
from tests.support.findings import found, paths, said
from tests.support.jobs import unit
from tests.support.machine import MIB


def ollama(machine, home, *blobs):
    machine.folder(f"{home}/.ollama/models/manifests")
    for blob in blobs:
        machine.file(f"{home}/.ollama/models/blobs/sha256-{blob}", MIB)


def test_the_store_that_the_services_home_does_not_lead_to(machine):
    ollama(machine, "~", "aa", "bb")
    assert found(machine, model_stores) == []
    ollama(machine, "/usr/share/ollama", "aa")
    machine.file("/etc/passwd", "ollama:x:999:999::/usr/share/ollama:/bin/false\n")
    unit(machine, "ollama.service", "[Service]\nUser=ollama\nExecStart=/usr/local/bin/ollama serve\n")
    (finding,) = found(machine, model_stores)
    assert paths(machine, [finding]) == ["/root/.ollama/models"]
    assert finding.facts["duplicated_bytes"] == MIB
    assert "unit ollama.service has HOME=" in said(finding)
    assert finding.advice.startswith("Merge")


def test_a_running_service_is_asked_for_its_own_environment(machine):
    ollama(machine, "~", "aa")
    ollama(machine, "/home/ai", "aa", "bb")
    serve = machine.file("/opt/serve", "print(flush=True); input()")
    environment = {"HOME": str(machine.home), "TOKEN": "secret"}
    with subprocess.Popen(
        ["ollama", "serve"], executable=sys.executable, cwd=serve.parent, env=environment, stdin=-1, stdout=-1
    ) as service:
        service.stdout.readline()
        (finding,) = found(machine, model_stores)
        service.kill()
    assert paths(machine, [finding]) == ["/home/ai/.ollama/models"]
    assert "secret" not in repr(finding)


def test_with_no_service_only_the_blobs_in_both_are_at_stake(machine):
    for home in ("~", "/home/ai"):
        machine.file(f"{home}/.cache/huggingface/hub/models--org--a/blobs/aa", MIB)
        machine.file(f"{home}/.cache/huggingface/hub/models--org--b/blobs/{len(home)}", MIB)
    (finding,) = found(machine, model_stores)
    assert finding.bytes == MIB
    assert "which one is in use" in finding.unchecked[0]
