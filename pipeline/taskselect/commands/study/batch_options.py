"""The options that say how runs are carried out. None of them changes a result."""

from dataclasses import dataclass, field

from taskselect.commands.shared.options import option


@dataclass
class LimitOptions:
    """The fields of `Limits`."""

    seconds: float | None = option(
        None,
        "the wall-clock time at which a run's search fails; by default 120 and five times the"
        " budget's seconds, or 600 and 60 for each of its trials",
    )
    prepare_seconds: float = option(3600.0, "the same for loading a task, and for encoding it")
    memory_gb: float | None = option(
        None, "the memory at which a run fails, with its children; by default half of the machine's"
    )


@dataclass
class ExecutorOptions:
    """The content of a file in `conf/executor`."""

    name: str = option("local", "set by executor=", ["local", "dask"])
    address: str | None = option(
        None, "of a Dask scheduler, as in tcp://host:8786; by default a cluster starts on loopback"
    )


@dataclass
class BatchOptions:
    """Of the commands that do runs."""

    add: list[str] | None = option(
        None, "do the missing runs on these tasks alone, and keep all else that the log holds"
    )
    workers: int | None = option(None, "runs at once, each on one thread; by default one a core")
    stop_after: str | None = option(None, "a time such as 8h or 1h30m; the same command resumes")
    dry_run: bool = option(False, "say which runs are to be done, and do none")
    retry_failed: bool = option(False, "do the failed runs again, as after raising a limit")
    limits: LimitOptions = field(default_factory=LimitOptions)
    executor: ExecutorOptions = option(ExecutorOptions(), "where runs are done", group="executor")
