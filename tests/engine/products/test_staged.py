"""The real servers and engines, each on a throwaway machine of its own."""

import glob
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import needs

pytestmark = [pytest.mark.root, needs("mkfs.ext4", "unshare", "ip", "busybox")]
TOP = Path(__file__).parents[3]


def staged(*words, machine=()):
    """What tools/stage prints. It fails if an estimate is 10% off, an item fails or a service is harmed."""
    shown = [word for prefix in {sys.prefix, sys.base_prefix} - {"/usr"} for word in ("-r", prefix)]
    argv = ["tools/throwaway", *machine, *shown, sys.executable, "-B", "tools/stage", *words]
    done = subprocess.run(argv, cwd=TOP, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs("mariadbd", "redis-server", "nginx", "sudo")
@pytest.mark.skipif(not glob.glob("/usr/lib/postgresql/*/bin/initdb"), reason="needs PostgreSQL")
def test_a_database_server():
    report = staged("database", "--genie")
    assert "pg_drop_replication_slot('old_replica')" in report
    assert "PURGE BINARY LOGS TO 'bin.000009'" in report


@needs("dockerd", "podman")
def test_a_container_host():
    offered = re.findall(r"MiB: (\w+) \S+ (.*?) *$", staged("containers", "--genie"), re.MULTILINE)
    assert {what for verdict, what in offered if verdict == "owner"} == {
        *("image shop:2", "image shop:next", "image report:1", "image report:2", "image old-base:1"),
        *("image worker:1", "untagged images", "build cache", "container migrate"),
        *("image localhost/tools:0", "container job"),
    }
    assert {what for verdict, what in offered if verdict == "guarded"} == {
        "volume old-uploads",
        "volume old-cache",
    }


def test_staging_refuses_a_machine_that_holds_anything():
    script = "mkdir /var/lib/shop; /usr/bin/python3 -B tools/stage inodes; echo $?; ls /var/lib"
    done = subprocess.run(["tools/throwaway", "sh", "-c", script], cwd=TOP, capture_output=True, check=True)
    assert done.stdout == b"3\nshop\n" and b"no throwaway machine" in done.stderr


@needs("nginx", "logrotate")
def test_an_inode_emergency():
    rules = set(re.findall(r"inodes: \w+ (\S+)", staged("inodes", "--genie", machine=("-i", "10000"))))
    assert rules >= {"php.expired-sessions", "mail.stuck-queue", "leaks.temp-files", "leaks.rotated-logs"}
