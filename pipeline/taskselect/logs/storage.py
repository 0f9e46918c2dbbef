"""Changing a log's files all at once.

New files are written to a scratch folder. Renaming it to `.pending` is the one step that commits
them; then they move up one by one. A reader prefers what is in `.pending`, so wherever a writer
stops, the folder reads as the old log or as the new one, and the next writer finishes the move.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taskselect.errors import InputError
from taskselect.files import make_writable_folder
from taskselect.logs.schema import SCHEMAS
from taskselect.tables import is_table_file, table_stem

INFO_FILE = "log.json"
_SCRATCH = ".incoming"
_PENDING = ".pending"
_LOCK = ".lock"


def log_files(folder: Path) -> dict[str, Path]:
    """Find a log's files.

    Args:
        folder: Any path.

    Returns:
        The file of each table by the table's name, and `log.json` by its own; none if it is no log.

    Example:
        >>> "runs" in log_files(Path("log")), log_files(Path("nowhere"))
        (True, {})
    """
    files = {}
    for part, paths in (_parts(folder) | _parts(folder / _PENDING)).items():
        if len(paths) > 1:
            raise InputError(f"{folder} has both {paths[0].name} and {paths[1].name}; remove one")
        files[part] = paths[0]
    return files


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be a folder's only writer, once any other has finished.

    Args:
        folder: Made if need be.
    """
    from filelock import FileLock  # slow to import, and readers do not need it

    make_writable_folder(folder)
    with FileLock(folder / _LOCK):
        _move_up(folder)
        yield


@contextmanager
def committing(folder: Path) -> Iterator[Path]:
    """Change files all at once.

    Args:
        folder: A log's, which the caller has `locked`.

    Yields:
        A scratch folder, whose files all enter `folder` if the block succeeds.
    """
    scratch = folder / _SCRATCH
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        scratch.mkdir()
        yield scratch
        for path in scratch.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.rename(folder / _PENDING)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror or error}), which is left as it was; "
            "free some space or choose another folder"
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    _move_up(folder)


def _move_up(folder: Path) -> None:
    pending = folder / _PENDING
    if not pending.is_dir():
        return
    old = _parts(folder)
    for part, (new,) in _parts(pending).items():
        for path in old.get(part, []):
            if path.name != new.name:
                path.unlink()
    for path in sorted(pending.iterdir()):
        path.replace(folder / path.name)
    pending.rmdir()


def _parts(folder: Path) -> dict[str, list[Path]]:
    try:
        paths = sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"cannot read {folder} ({error.strerror}); check the path") from error
    tables = [schema.name for schema in SCHEMAS]
    parts: dict[str, list[Path]] = {}
    for path in paths:
        if path.name == INFO_FILE:
            parts[INFO_FILE] = [path]
        elif (name := table_stem(path).lower()) in tables and is_table_file(path):
            parts.setdefault(name, []).append(path)
    return parts
