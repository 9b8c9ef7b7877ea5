"""docs/fleet.yml, with real Ansible, against a host whose disk has no byte free."""

import json
import re
import shutil

import pytest

from tests.support.builds import TOOLS, need
from tests.support.server import Server

pytestmark = pytest.mark.root


@pytest.mark.parametrize("python", [True, False], ids=["with Python", "without"])
def test_the_playbook_ends_with_a_row_for_each_host(tmp_path, request, python):
    need("ansible-playbook")
    build = {
        "genie_pyz" if python else "genie_standalone": request.getfixturevalue(
            "pyz" if python else "standalone"
        )
    }
    server = Server(tmp_path)
    try:
        server.do("mkdir -p /root/.cache/pip/http; head -c 2M /dev/urandom >/root/.cache/pip/http/wheel")
        server.do("echo 'echo Welcome' >/root/.bashrc")
        server.fill()
        server.do("mv /var/filler '/var/{{ 7 * 7 }}filler'")
        if not python:
            server.hide_python()
        settings = {**build, "genie_reports": tmp_path / "reports"}
        ran = server.call(
            shutil.which("ansible-playbook"),
            *("-i", "box," if python else "closed,box,", TOOLS.parent / "docs/fleet.yml"),
            *("-e", json.dumps(settings, default=str)),
            ANSIBLE_SSH_ARGS=f"-F {server.client}/config",
        )
        assert not server.do("ls -A /dev/shm")
    finally:
        server.close()
    assert ran.code == (0 if python else 2), ran.out + ran.err
    table = ran.out.partition("Sum up the fleet")[2]
    report = json.loads((tmp_path / "reports/box.json").read_text())
    assert "/var/{{ 7 * 7 }}filler" in report["top_cause"]["summary"]
    assert "/var/{{ 7 * 7 }}filler" in table
    assert re.search(r"host +full +what can go +top cause", table)
    assert re.search(r"box +100% +2\.0 MiB safely, .* /var/.*filler", table), table
    assert python or re.search(r"closed +\? +\? .*Connection refused", table)
