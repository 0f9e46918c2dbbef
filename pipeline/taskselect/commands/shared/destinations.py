"""The files that `select` and `verdict` are asked to write."""

from collections.abc import Iterable
from pathlib import Path

from taskselect.commands.shared.options import Job
from taskselect.errors import InputError
from taskselect.files import make_writable_folder
from taskselect.logs.storage import log_files


def destinations(job: Job, *, reads: Iterable[str | None], **given: str | None) -> dict[str, Path]:
    """By option, for those that are set. Checked before any work, so that none is lost.

    `reads` are the command's input files and logs, which no output may replace.
    """
    paths: dict[str, Path] = {}
    sources = [Path(source) for source in reads if source]
    taken = {file.resolve() for path in sources for file in (path, *log_files(path).values())}
    for option, text in given.items():
        if text is None:
            continue
        path = Path(text)
        if text.lower() in ("true", "false") or (path.exists() and not path.is_file()):
            raise InputError(f"{option}={text} names no file; give the path of a file to write")
        path = paths[option] = job.own_path(option, path)
        if path.resolve() in taken:
            raise InputError(f"{option}={text} is the file of another option; choose another")
        taken.add(path.resolve())
        make_writable_folder(path.parent)
    return paths
