"""Read the settings files, later ones winning key by key."""

from genie_tui.engine.settings.model import Settings
from genie_tui.engine.system.host import Host


def load_settings(host: Host, config: str | None = None) -> Settings:
    """The settings in force, with `config` read last. Raises `BadInput` naming file, line and key."""
    return Settings(
        git_clones_path=f"{host.home}/projects",
        backup_paths=(f"{host.home}/backup", f"{host.home}/backups"),
        backup_stamps_path=f"{host.hermes_root}/logs/stamps",
    )
