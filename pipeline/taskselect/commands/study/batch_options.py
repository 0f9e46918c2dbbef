"""The options that say how a study's runs are carried out. None of them changes a result."""

from dataclasses import dataclass, field

from taskselect.batch.limits import Limits


@dataclass
class LimitOptions:
    seconds: float | None = None  # wall-clock time of one run's search; by default from its budget
    prepare_seconds: float = Limits.prepare_seconds  # of loading a task, and again of encoding it
    memory_gb: float | None = None  # of one run; by default half of the machine's


@dataclass
class ExecutorOptions:
    name: str = "local"
    address: str | None = None  # of a running Dask scheduler; without one, a cluster on loopback


@dataclass
class BatchOptions:
    workers: int | None = None  # runs at once; by default one a core
    stop_after: str | None = None  # such as 8h, 90m or 1h30m
    dry_run: bool = False  # say what is missing, and run nothing
    retry_failed: bool = False  # run the failed runs again
    limits: LimitOptions = field(default_factory=LimitOptions)
    executor: ExecutorOptions = field(default_factory=ExecutorOptions)
