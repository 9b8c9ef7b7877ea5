"""Real repositories, with bare remotes on the same machine."""

import os
import subprocess

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_TEMPLATE_DIR": "",
    "GIT_ALLOW_PROTOCOL": "file",
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
}


def git(folder, *words, check=True, **environment):
    done = subprocess.run(
        ["git", "-c", "maintenance.auto=false", *map(str, words)],
        cwd=folder,
        env={**ENVIRONMENT, **environment},
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.strip()


def commit(worktree, files=None, message="Change", **environment):
    """Write `files` (name to text or bytes), commit everything, and return the commit."""
    for name, content in (files or {"work.txt": os.urandom(8).hex()}).items():
        (worktree / name).parent.mkdir(parents=True, exist_ok=True)
        (worktree / name).write_bytes(content.encode() if isinstance(content, str) else content)
    git(worktree, "add", "-A")
    git(worktree, "commit", "-qm", message, **environment)
    return git(worktree, "rev-parse", "HEAD")


def repository(machine, name, files=None):
    """A repository with one commit on `main`, and no remote."""
    worktree = machine.folder(name)
    git(worktree, "init", "-qb", "main")
    commit(worktree, files or {"README.md": f"# {worktree.name}\n"})
    return worktree


def remote_of(machine, worktree):
    """Where `pushed_clone` puts a clone's remote."""
    return machine.path("/srv/git") / f"{worktree.name}.git"


def pushed_clone(machine, name="~/projects/app", files=None, days=30):
    """A clean clone, all of it pushed to `remote_of`, and untouched for `days`."""
    worktree = repository(machine, name, files)
    remote = machine.folder(remote_of(machine, worktree))
    git(remote, "init", "-q", "--bare", "-b", "main")
    git(worktree, "remote", "add", "origin", remote)
    git(worktree, "push", "-qu", "origin", "main")
    return machine.age(worktree, days)


def clone_of(machine, source, name, *options, days=30):
    """Another clone of a repository."""
    git(machine.folder(machine.path(name).parent), "clone", "-q", *options, source, machine.path(name))
    return machine.age(name, days)


def lfs_clone(machine, name="~/projects/media", versions=1, size=4096):
    """A pushed clone whose `film.bin` is in LFS, with every version in its store and in the remote's."""
    worktree = pushed_clone(machine, name, {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    git(worktree, "lfs", "install", "--local")
    git(worktree, "remote", "set-url", "origin", f"file://{remote_of(machine, worktree)}")
    long_ago = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")
    for _ in range(versions):
        commit(worktree, {"film.bin": os.urandom(size)}, **long_ago)
    git(worktree, "push", "-q")
    for linked in list((remote_of(machine, worktree) / "lfs/objects").glob("*/*/*")):
        data = linked.read_bytes()  # git-lfs pushes by hard link where it can; a server holds a copy
        linked.unlink()
        linked.write_bytes(data)
    return machine.age(worktree, 30)


def program(machine, name, script):
    """A shell script that comes first on the machine's PATH."""
    path = machine.file(f"/usr/local/bin/{name}", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    machine.environ["PATH"] = f"{path.parent}:{machine.environ['PATH']}"
    return path


def serve_over_ssh(machine, worktree):
    """Make a clone's remote look as if it were on another machine. Its `ssh` runs the command here."""
    program(machine, "ssh", 'for last; do :; done; exec sh -c "$last"')
    git(worktree, "remote", "set-url", "origin", f"git@example.invalid:{remote_of(machine, worktree)}")
