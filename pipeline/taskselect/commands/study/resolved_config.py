"""The record of the options that made a folder of results."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import yaml

from taskselect.commands.study.options import AnalysisOptions, StudyOptions
from taskselect.files import write_text

_FILE = "config.yaml"


def save_config(options: StudyOptions, folder: Path, **resolved: Any) -> None:
    """Every option, with `resolved` in place of those that only name their configs."""
    config = asdict(options) | resolved
    del config["job"]
    _write(config, folder)


def save_analysis_config(options: StudyOptions, folder: Path, **resolved: Any) -> None:
    """Only what decides an analysis: the other options need not be those of the log's runs."""
    names = ["log", "seed", *(field.name for field in fields(AnalysisOptions))]
    everything = asdict(options)
    _write({name: everything[name] for name in names} | resolved, folder)


def _write(config: dict[str, Any], folder: Path) -> None:
    write_text(folder / _FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
