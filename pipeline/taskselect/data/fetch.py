"""The fetch stage: make sure that each data set's task is in the cache, and say where."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from taskselect.data.build import REVISION, build_rows
from taskselect.data.sources.local import bundled_table, mirror_copy, own_file
from taskselect.data.sources.remote import Downloader
from taskselect.data.sources.source import Source, Unavailable, key_of
from taskselect.data.spec import DatasetSpec
from taskselect.data.task import DamagedTaskFile, Header, Task, read_header, write_task
from taskselect.errors import InputError, require_at_least
from taskselect.files import make_writable_folder

OPENML_SERVER = "https://www.openml.org/api/v1/xml"


@dataclass(frozen=True)
class FetchOptions:
    cache: Path
    mirror: Path | None = None  # a folder of <name>.parquet, read in place of any download
    subsample: bool = False
    split_seed: int = 0
    download_seconds: float = 1800.0  # for one data set
    offline: bool = False  # what would need a download is unavailable
    openml_server: str = OPENML_SERVER

    def __post_init__(self) -> None:
        if self.mirror is not None and not self.mirror.is_dir():
            raise InputError(
                f"the mirror {self.mirror} is not a folder; give a folder of <name>.parquet files"
            )
        require_at_least("split_seed", self.split_seed, 0)
        if not self.download_seconds > 0:
            raise InputError(f"download_seconds is {self.download_seconds}; give positive seconds")


@dataclass(frozen=True)
class Fetched:
    tasks: list[Task]
    unavailable: dict[str, str]  # data set: why it has no task


def fetch_tasks(specs: Mapping[str, DatasetSpec], options: FetchOptions) -> Fetched:
    """Build the tasks that the cache lacks. They come back in the order of `specs`."""
    downloader = Downloader(
        options.cache / "downloads",
        options.download_seconds,
        options.offline,
        options.openml_server,
    )
    for name, spec in specs.items():
        with _naming(name):
            spec.check()
    # Own files go first, so that a slip in one shows before any long download.
    names = sorted(specs, key=lambda name: specs[name].path is None)
    tasks, unavailable = {}, {}
    for name in tqdm(names, desc="fetch", unit="task", leave=False, delay=1, disable=None):
        try:
            with _naming(name):
                source = _source(name, specs[name], options.mirror, downloader)
                tasks[name] = _task(name, specs[name], source, options)
        except Unavailable as error:
            unavailable[name] = str(error)
    return Fetched([tasks[name] for name in specs if name in tasks], unavailable)


@contextmanager
def _naming(task: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"task {task!r}: {error}") from error


def _source(name: str, spec: DatasetSpec, mirror: Path | None, downloader: Downloader) -> Source:
    if spec.path is not None:
        return own_file(Path(spec.path), spec)
    if spec.bundled is not None:
        return bundled_table(spec.bundled)
    if mirror is not None:
        return mirror_copy(mirror, name, spec)
    return downloader.source(spec)


def _task(name: str, spec: DatasetSpec, source: Source, options: FetchOptions) -> Task:
    recipe = replace(spec, path=None, group="", credit=None, licence=None, openml_task_id=None)
    key = key_of(REVISION, source.version, recipe, options.subsample, options.split_seed)
    file = options.cache / "tasks" / f"{key}.task"
    try:
        header = read_header(file)
    except DamagedTaskFile:
        header = _build(file, spec, source, options)

    origin = source.origin
    if header.unlabelled_rows:
        origin += f", without its {header.unlabelled_rows:,} unlabelled rows"
    return Task(
        name=name,
        group=spec.group,
        fingerprint=header.fingerprint,
        file=file,
        descriptors=header.descriptors,
        origin=origin,
        source_rows=header.source_rows,
        outside_id=None if spec.openml_task_id is None else f"openml.org/t/{spec.openml_task_id}",
        objective=header.objective,
        credit="; ".join(filter(None, [spec.credit, spec.licence])) or None,
    )


def _build(file: Path, spec: DatasetSpec, source: Source, options: FetchOptions) -> Header:
    make_writable_folder(options.cache)
    with _taking_turns(options.cache / "fetch.lock"):
        with suppress(DamagedTaskFile):
            return read_header(file)
        rows = build_rows(source.load(), spec, subsample=options.subsample, seed=options.split_seed)
        return write_task(rows, file)


@contextmanager
def _taking_turns(lock: Path) -> Iterator[None]:
    """Keep parallel jobs from all downloading the same files. Writes are atomic without this."""
    from filelock import FileLock  # it imports asyncio, which a warm cache need not wait for

    with FileLock(lock):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
