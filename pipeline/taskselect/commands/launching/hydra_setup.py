"""A Hydra instance for one command.

`hydra.main` cannot take a subcommand, hides its jobs' results and fails on Python 3.14, so this
file builds what it would. Those parts are internal to Hydra, whose minor version is pinned.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from hydra import version
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.plugins.config_source import ConfigResult

from taskselect.commands.launching.registry import Command
from taskselect.commands.shared.catalog import CONF
from taskselect.errors import InputError

__all__ = ["Hydra", "hydra_for"]


class _Repository(ConfigRepository):
    def __init__(self, search_path: ConfigSearchPath, options: set[str]) -> None:
        super().__init__(search_path)
        self._options = options

    def group_exists(self, config_path: str) -> bool:
        """`filter=` or `log=` stays an option, though a config folder has a folder of that name."""
        return config_path not in self._options and super().group_exists(config_path)

    def load_config(self, config_path: str) -> ConfigResult | None:
        try:
            found = super().load_config(config_path)
        except UnicodeDecodeError as error:
            raise InputError(f"the config {config_path} is not UTF-8; save it as UTF-8") from error
        # Hydra overlooks `# @package _global_` after a comment or a byte order mark.
        if found is not None and config_path.startswith("study/"):
            found.header["package"] = found.header.get("package") or "_global_"
        return found


@contextmanager
def hydra_for(command: Command, user_folder: Path | None) -> Iterator[Hydra]:
    version.setbase("1.3")
    ConfigStore.instance().store("options", command.module.Options)
    search_path = create_config_search_path(str(CONF))
    if user_folder is not None:
        if not user_folder.is_dir():
            raise InputError(f"the config folder {user_folder} does not exist; check --config-dir")
        # Before the package's own, or a user's file with a shipped name would be ignored.
        search_path.prepend("user", f"file://{user_folder}", SearchPathQuery(provider="main"))
    options = {field.name for field in fields(command.module.Options)} - set(command.groups)
    try:
        hydra = Hydra.create_main_hydra2("taskselect", search_path)
        hydra.config_loader.repository = _Repository(search_path, options)  # type: ignore[attr-defined]
        yield hydra
    finally:
        GlobalHydra.instance().clear()
