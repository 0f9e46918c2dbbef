"""How an analysis stage knows that its folder is up to date."""

import hashlib
import inspect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from taskselect.files import make_writable_folder, write_json
from taskselect.logs.log import Log

_FILE = "stamp.json"


@dataclass(frozen=True)
class Stamp:
    """Written last, so that it stands only beside a stage's complete results."""

    key: str  # of everything that decides the results
    log: str  # the digest of the log that they come from
    files: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # what it could not make, and why


def read_stamp(folder: Path) -> Stamp | None:
    """The folder's stamp, if all the files that it lists are there."""
    stamp = _stored_stamp(folder)
    return stamp if stamp and all((folder / name).is_file() for name in stamp.files) else None


def _stored_stamp(folder: Path) -> Stamp | None:
    try:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=Stamp)
    except (OSError, msgspec.DecodeError):
        return None


def is_current(folder: Path, key: str) -> bool:
    stamp = read_stamp(folder)
    return stamp is not None and stamp.key == key


def clear_results(folder: Path) -> None:
    """Remove what the stage wrote last time, so that no stale file passes for a new one."""
    make_writable_folder(folder)
    stamp = _stored_stamp(folder)
    for name in [*(stamp.files if stamp else ()), _FILE]:
        (folder / Path(name).name).unlink(missing_ok=True)


def write_stamp(folder: Path, stamp: Stamp) -> None:
    write_json(folder / _FILE, stamp)


def digest(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


def log_digest(log: Log) -> str:
    tables = [
        (list(table), pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        for table in log.tables.values()
    ]
    return digest(tables, log.info)


def source_digest(*objects: Any) -> str:
    """Of the files that define these functions, classes or modules; a package counts whole."""
    files = []
    for path in (Path(inspect.getfile(one)) for one in objects):
        whole_package = path.name == "__init__.py"
        files += sorted(path.parent.rglob("*.*")) if whole_package else [path]
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".html")])
