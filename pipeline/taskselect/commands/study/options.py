"""The typed schema of a study. `conf/config.yaml` and a study's file are checked against it."""

from dataclasses import dataclass, field
from typing import Any

from taskselect.commands.shared.options import CommonOptions
from taskselect.commands.study.batch_options import BatchOptions
from taskselect.data.fetch import FetchOptions
from taskselect.data.spec import DatasetSpec

_PAPER_SETUPS = ["baseline", "dnn_only", "transfer", "budget_5x", "library_swap"]
_FILTERS = [
    "all",
    "random",
    "n_rows",
    "n_features",
    "descriptors",
    "performance",
    "oracle",
    "calibrated",
]


@dataclass
class BudgetOptions:
    seconds: float | None = None
    trials: int | None = None
    clock: str = "cpu"


@dataclass
class PartitionOptions:
    kinds: list[str] = field(default_factory=lambda: ["random", "shift"])
    train_size: int | None = None  # 12, or what the tasks can supply
    train_group: str = "openml"


@dataclass
class AnalysisOptions:
    """What decides the tables and figures of a log, and none of its runs."""

    changes: list[list[str]] | None = None  # `baseline` against each other setup
    filters: list[str] = field(default_factory=lambda: list(_FILTERS))
    lengths: list[int] | None = None  # 1 to the number of train tasks
    holdout_sizes: list[int] | None = None  # 1 to 18, or what the tasks can supply
    partition: PartitionOptions = field(default_factory=PartitionOptions)
    n_partitions: int = 1000
    trials_setup: str | None = None
    pairing: str | None = None
    ties: str = "half"
    quality: str = "quality"


@dataclass
class StudyOptions(AnalysisOptions, BatchOptions, CommonOptions):
    name: str = "study"
    out: str | None = None  # outputs/<name>
    log: str | None = None
    seed: int = 0

    tasks: dict[str, DatasetSpec] = field(default_factory=dict)
    only: list[str] | None = None
    mirror: str | None = None
    subsample: bool = False
    split_seed: int = 0
    download_seconds: float = FetchOptions.download_seconds
    openml_server: str = FetchOptions.openml_server

    setups: list[str] = field(default_factory=lambda: list(_PAPER_SETUPS))
    optimizer: Any = None
    space: Any = None
    repeats: int = 3
    budget: BudgetOptions = field(default_factory=BudgetOptions)
