"""From what a user names as the source to files."""

import glob
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from taskselect.errors import InputError

Source = str | Path | Sequence[str | Path]


def find_files(source: Source, fits: Callable[[Path], bool]) -> list[Path]:
    """Files named outright, and those that fit in a folder or under a pattern such as `*.csv`."""
    files: dict[Path, Path] = {}
    for name in [source] if isinstance(source, str | Path) else source:
        for path in _expand(Path(name).expanduser(), fits):
            files.setdefault(path.resolve(), path)
    if not files:
        raise InputError("the list of sources is empty; name a file or a folder")
    return list(files.values())


def _expand(path: Path, fits: Callable[[Path], bool]) -> list[Path]:
    if os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
        candidates = list(path.iterdir())
    else:
        candidates = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        if not candidates:
            raise InputError(f"there is no file or folder {path}; check the path")
    found = sorted(file for file in candidates if file.is_file() and fits(file))
    if not found:
        raise InputError(
            f"{path} has no file of the expected kind; check the path, or name the files"
        )
    return found
