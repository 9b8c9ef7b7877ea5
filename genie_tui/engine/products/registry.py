"""Every product that needs code. The others are one file in `catalog/data/`.

What a verdict needs is imported here. The rest loads when it is first called, so that a scan starts sooner.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from genie_tui.engine.insight.databases.owners import Owners
from genie_tui.engine.products import models
from genie_tui.engine.products.aioson.retention_list import retained
from genie_tui.engine.products.docker import docker, podman
from genie_tui.engine.rules.judge.hooks import OwnKeepList, Product
from genie_tui.engine.system.host import Host


def _load(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"genie_tui.engine.products.{module}"), attribute)


def _later(name: str) -> Callable[[Any], Any]:
    return lambda argument: _load(name)(argument)


def _ids(product: str, *rules: str) -> tuple[str, ...]:
    return tuple(f"{product}.{rule}" for rule in rules)


_OF_AN_ENGINE = ("stopped-containers", "unused-images", "dangling-images", "unused-volumes")
_OF_MODELS = ("idle-models", "recent-models")

PRODUCTS = (
    Product(
        "Hermes",
        (
            _later("hermes.snapshots.find"),
            _later("hermes.logs.find"),
            _later("hermes.cron_output.find"),
            _later("hermes.sessions.find"),
            _later("hermes.checkpoints.find"),
            _later("hermes.databases.find"),
        ),
        _ids("hermes", "old-snapshots", "recent-snapshots", "old-logs", "log-archives", "cron-output")
        + _ids("hermes", "cron-output-archives", "session-transcripts", "old-checkpoints"),
        databases=partial(_load, "hermes.databases.DATABASES"),
        survivors=_later("hermes.snapshots.newest_snapshots"),
    ),
    Product(
        "aioson",
        (_later("aioson.folders.find"), _later("aioson.prunes.find")),
        _ids("aioson", "old-snapshots", "old-rollbacks", "oversized-logs", "retired-index", "scratch")
        + _ids("aioson", "research", "other-files", "old-captures", "orphan-captures", "expired-runs"),
        databases=partial(_load, "aioson.prunes.DATABASES"),
        folder=".aioson",
        keep_list=OwnKeepList(".aioson", retained, "retained in aioson's hygiene-retention.md"),
    ),
    Product(
        "Vellum",
        (_later("vellum.find"),),
        _ids("vellum", "profiler-runs", "old-logs", "scratch", "old-diagnostics"),
        databases=partial(_load, "vellum.DATABASES"),
    ),
    Product("apt and dnf", (_later("linux.packages.find"),), ("apt.downloads", "dnf.downloads")),
    Product("journald", (_later("linux.journal.find"),), ("journal.archives",)),
    Product("kernels", (_later("linux.kernels.find"),), ("kernel.old",)),
    Product("snapd", (_later("linux.snaps.find"),), _ids("snap", "old-revisions", "downloads")),
    Product("Flatpak", (_later("linux.flatpaks.find"),), ("flatpak.unused-runtimes",)),
    Product("btrfs", (_later("linux.snapshots.find"),), ("btrfs.snapshots",)),
    Product("logins", (_later("linux.spools.failed_logins"),), ("logins.failed",)),
    Product("PHP", (_later("linux.spools.php_sessions"),), ("php.expired-sessions",)),
    Product("mail", (_later("linux.spools.mail"),), _ids("mail", "stuck-queue", "cron-output")),
    Product(
        "Docker", (docker.find,), _ids("docker", *_OF_AN_ENGINE, "build-cache"), describe=docker.describe
    ),
    Product("Podman", (podman.find,), _ids("podman", *_OF_AN_ENGINE), describe=podman.describe),
    Product("containerd", (_later("docker.kubernetes.find"),)),
    Product("PostgreSQL", (_later("postgresql.find"),)),
    Product("MySQL", (_later("mysql.find"),)),
    Product("Redis", (_later("redis.find"),), ("redis.unfinished-saves",)),
    Product(
        "language tools",
        (_later("language_tools.find"),),
        ("conda.unused-packages", "pnpm.store", "go.modules", "go.build-cache", "rustup.idle-toolchains"),
    ),
    Product(
        "Hugging Face",
        (models.hugging_face,),
        _ids("huggingface", *_OF_MODELS),
        describe=models.describe_repository,
    ),
    Product("PyTorch", (models.pytorch,), _ids("pytorch", *_OF_MODELS)),
    Product("Ollama", (models.ollama,), _ids("ollama", *_OF_MODELS)),
    Product(
        "CI runners",
        (_later("ci_runners.github"), _later("ci_runners.gitlab")),
        (*_ids("github-runner", "checkouts", "scratch", "old-logs"), "gitlab-runner.checkouts"),
    ),
    Product(
        "coding agents",
        (_later("coding_agents.old_logs"), _later("coding_agents.dead_sessions")),
        ("claude-code.old-logs", "claude-code.dead-sessions", "codex.old-logs", "openclaw.old-logs"),
    ),
    Product("Git LFS", (_later("git_lfs.find"),), ("git-lfs.old-objects",)),
)


def database_owners(host: Host) -> Owners:
    return Owners(host, PRODUCTS)
