"""Every product that needs code. The others are one file in `catalog/data/`."""

from genie_tui.engine.products import git_lfs, vellum
from genie_tui.engine.products.aioson import folders as aioson_folders
from genie_tui.engine.products.aioson import prunes as aioson_prunes
from genie_tui.engine.products.aioson.retention_list import retained
from genie_tui.engine.products.docker import prunes as docker_prunes
from genie_tui.engine.products.hermes import cron_output, logs, sessions, snapshots
from genie_tui.engine.products.linux import packages
from genie_tui.engine.rules.judge.hooks import OwnKeepList, Product

PRODUCTS = (
    Product(
        "Hermes",
        (snapshots.find, logs.find, cron_output.find, sessions.find),
        survivors=snapshots.newest_snapshots,
    ),
    Product(
        "aioson",
        (aioson_folders.find, aioson_prunes.find),
        keep_list=OwnKeepList(".aioson", retained, "retained in aioson's hygiene-retention.md"),
    ),
    Product("Vellum", (vellum.find,)),
    Product("Linux", (packages.find,)),
    Product("Docker", (docker_prunes.find,)),
    Product("Git LFS", (git_lfs.find,)),
)
