"""A throwaway machine with a real sshd on its own loopback. Clients join only its network."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.builds import TOOLS, need
from tests.support.machine import Ran

PASSWORD = "open sesame"
_START = """
ip link set lo up
mkdir /run/etc /run/work /run/sshd /run/keys
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work etc /etc
echo "127.0.0.1 localhost $(hostname)" >/etc/hosts
useradd --create-home --shell /bin/bash operator1
printf 'operator1:%s\\nroot:%s\\n' "$1" "$1" | chpasswd --crypt-method SHA256
echo 'operator1 ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/operator1
cp client/key.pub /run/keys/authorized
ssh-keygen -q -t ed25519 -N '' -f /run/keys/host
/usr/sbin/sshd -f /dev/null -h /run/keys/host -o ListenAddress=127.0.0.1 -o PermitRootLogin=yes \\
    -o AuthorizedKeysFile=/run/keys/authorized -o PrintMotd=no -o PrintLastLog=no \\
    -o 'Subsystem sftp internal-sftp'
until grep -q ':0016 ' /proc/net/tcp; do sleep 0.01; done
echo ready
read -r _
"""
_CONFIG = """
Host user
    User operator1
Host password
    PubkeyAuthentication no
Host shared
    PubkeyAuthentication no
    ControlPath /proc/self/cwd/master
Host behind
    ProxyJump box
Host closed
    Port 23
Host behind-closed
    ProxyJump closed
Host cut
    ProxyCommand bash -c 'exec 3<>/dev/tcp/%h/%p; cat <&3 & stdbuf -o0 head -c 500000 >&3; kill $!'
Host opinionated
    RequestTTY force
    RemoteCommand tmux attach
    ControlMaster auto
    ControlPersist 60
Host *
    HostName 127.0.0.1
    User root
    IdentityFile {client}/key
    IdentityAgent none
    UserKnownHostsFile /dev/null
    StrictHostKeyChecking no
"""


class Server:
    """`box` is root there, and `user` an account that may use sudo. `_CONFIG` has other ways in."""

    def __init__(self, folder):
        need("ssh", "/usr/sbin/sshd", "sudo", "ip", "mkfs.ext4", "/usr/bin/python3")
        self.client = folder / "client"
        self.client.mkdir()
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.client / "key"], check=True)
        (self.client / "config").write_text(_CONFIG.format(client=self.client))
        self.program("ssh", f'exec {shutil.which("ssh")} -F {self.client}/config "$@"')
        self.environ = {"PATH": f"{self.client}:/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8"}
        self._process = subprocess.Popen(
            [TOOLS / "throwaway", "-s", "32M", "bash", "-ec", _START, "-", PASSWORD],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdout.readline() == b"ready\n"
        self._first = _only_child(_only_child(self._process.pid))
        self.joined = ["nsenter", f"--net=/proc/{self._first}/ns/net"]

    def program(self, name, script):
        """One on the client's PATH."""
        (self.client / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.client / name).chmod(0o755)
        return self.client / name

    def do(self, script, *args):
        """Run a script on the machine, not through ssh."""
        argv = ["nsenter", "--target", self._first, "--all", "sh", "-ec", script, "-", *args]
        return os.fsdecode(subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout)

    def path(self, name):
        return Path(f"/proc/{self._first}/root{name}")

    def fill(self):
        self.do(
            "for size in 1M 1k 1; do dd if=/dev/zero bs=$size >>/var/filler 2>/dev/null || sync -f /; done"
        )
        assert os.statvfs(self.path("/")).f_bavail == 0

    def hide_python(self):
        self.do("""for file in /usr/bin/python3* /usr/local/bin/python3*; do
                       [ ! -f "$file" ] || mount --bind /dev/null "$(realpath "$file")"
                   done""")

    def call(self, *argv, feed=b"", **environ):
        """Run a client with no terminal."""
        command = [*self.joined, *argv]
        ran = subprocess.run(
            command, input=feed, cwd=self.client, env=self.environ | environ, capture_output=True, timeout=120
        )
        return Ran(ran.returncode, os.fsdecode(ran.stdout), os.fsdecode(ran.stderr))

    def traces(self):
        """What is left there of genie: files in memory, and processes."""
        files = self.do(
            "find /dev /run /tmp -name 'genie.*' -prune -not -path '*/client/*' 2>/dev/null || true"
        )
        commands = self.do(
            "for file in /proc/[0-9]*/cmdline; do tr '\\0' ' ' <$file; echo; done 2>/dev/null || true"
        )
        return files.split() + [line for line in commands.splitlines() if "/fd/" in line or "/genie." in line]

    def close(self):
        self._process.communicate(timeout=30)


def _only_child(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
