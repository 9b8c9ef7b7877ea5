"""Every product that needs code. The others are one file in `catalog/data/`."""

from genie_tui.engine.insight.databases.owners import Owners
from genie_tui.engine.products import (
    ci_runners,
    coding_agents,
    git_lfs,
    language_tools,
    models,
    mysql,
    postgresql,
    redis,
    vellum,
)
from genie_tui.engine.products.aioson import folders as aioson_folders
from genie_tui.engine.products.aioson import prunes as aioson_prunes
from genie_tui.engine.products.aioson.retention_list import retained
from genie_tui.engine.products.docker import docker, kubernetes, podman
from genie_tui.engine.products.hermes import checkpoints, cron_output, databases, logs, sessions, snapshots
from genie_tui.engine.products.linux import flatpaks, journal, kernels, packages, snaps, spools
from genie_tui.engine.products.linux import snapshots as btrfs_snapshots
from genie_tui.engine.rules.judge.hooks import OwnKeepList, Product
from genie_tui.engine.system.host import Host

PRODUCTS = (
    Product(
        "Hermes",
        (snapshots.find, logs.find, cron_output.find, sessions.find, checkpoints.find, databases.find),
        databases=databases.DATABASES,
        survivors=snapshots.newest_snapshots,
    ),
    Product(
        "aioson",
        (aioson_folders.find, aioson_prunes.find),
        databases=aioson_prunes.DATABASES,
        folder=".aioson",
        keep_list=OwnKeepList(".aioson", retained, "retained in aioson's hygiene-retention.md"),
    ),
    Product("Vellum", (vellum.find,), databases=vellum.DATABASES),
    Product(
        "Linux", (packages.find, journal.find, kernels.find, snaps.find, flatpaks.find, spools.failed_logins)
    ),
    Product("btrfs", (btrfs_snapshots.find,)),
    Product("PHP", (spools.php_sessions,)),
    Product("Mail", (spools.mail,)),
    Product("Docker", (docker.find,), describe=docker.describe),
    Product("Podman", (podman.find,), describe=podman.describe),
    Product("containerd", (kubernetes.find,)),
    Product("PostgreSQL", (postgresql.find,)),
    Product("MySQL", (mysql.find,)),
    Product("Redis", (redis.find,)),
    Product("language tools", (language_tools.find,)),
    Product("Hugging Face", (models.hugging_face,), describe=models.describe_repository),
    Product("PyTorch", (models.pytorch,)),
    Product("Ollama", (models.ollama,)),
    Product("CI runners", (ci_runners.github, ci_runners.gitlab)),
    Product("coding agents", (coding_agents.old_logs, coding_agents.dead_sessions)),
    Product("Git LFS", (git_lfs.find,)),
)


def database_owners(host: Host) -> Owners:
    return Owners(host, PRODUCTS)
