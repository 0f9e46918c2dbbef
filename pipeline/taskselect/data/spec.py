"""How a data set is declared in YAML: where its rows are, and what to predict from them."""

import re
from dataclasses import dataclass, field
from typing import Any

from taskselect.data.metrics import Metric, TaskType
from taskselect.errors import InputError, list_names, unknown_name

_SOURCES = ("path", "openml_id", "download", "bundled")
_FORMATS = ("csv", "parquet", "lines", "xls")


@dataclass
class RemoteFile:
    url: str
    sha256: str | None = None
    # The tables in a zip or tar archive. "inner.tar.gz!table.csv" is one in a nested archive.
    members: list[str] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)  # columns that its rows all share


@dataclass
class Download:
    """Files on the web whose rows, joined in order, are the data set."""

    files: list[RemoteFile]
    format: str = "csv"
    columns: list[str] = field(default_factory=list)  # for files with no header
    separator: str = ","
    quoted: bool = True
    skip_rows: int = 0
    missing_values: list[str] = field(default_factory=list)  # beside the empty cell
    rename: dict[str, str] = field(default_factory=dict)
    drop_columns: list[str] = field(default_factory=list)  # those that a mirror does not have
    rows: int | None = None  # tells a cut file from a whole one where no checksum is known


@dataclass
class DatasetSpec:
    """One source (`path`, `openml_id`, `download` or `bundled`), a target and its positive rows."""

    target: str
    positive_class: Any = None  # a value or a list of them, of whatever type YAML made it
    threshold: float | None = None  # in its place: rows at or above this are positive
    group: str = "other"
    type: str | None = None  # binary, multiclass or regression; by default the target tells
    metric: str | None = None  # by default AUC, log loss or RMSE

    path: str | None = None
    openml_id: int | None = None
    download: Download | None = None
    bundled: str | None = None  # a table made from the data that scikit-learn ships

    feature_columns: list[str] = field(default_factory=list)  # all others, if empty
    drop_columns: list[str] = field(default_factory=list)
    categorical_columns: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    max_rows: int | None = None

    openml_task_id: int | None = None  # names the task in other tools, such as the AutoML benchmark
    credit: str | None = None
    licence: str | None = None

    @property
    def named_columns(self) -> list[str]:
        """Every column that the table must have."""
        lists = (
            self.feature_columns,
            self.drop_columns,
            self.categorical_columns,
            self.text_columns,
        )
        return list(dict.fromkeys([self.target, *(name for names in lists for name in names)]))

    @property
    def verbatim_columns(self) -> list[str]:
        """Columns to read as they are written: a class may be called NA, and a category 007."""
        classes = (
            [self.target] if self.threshold is None and self.type != TaskType.REGRESSION else []
        )
        return [*classes, *self.categorical_columns, *self.text_columns]

    def check(self) -> None:
        """Refuse what is wrong whatever the rows are."""
        if sum(getattr(self, source) is not None for source in _SOURCES) != 1:
            raise InputError(f"give exactly one source: {list_names(_SOURCES)}")
        if self.positive_class is not None and self.threshold is not None:
            raise InputError("it has both positive_class and threshold; give one")
        if self.type is not None and self.type not in list(TaskType):
            raise unknown_name("type", self.type, map(str, TaskType))
        has_positives = self.positive_class is not None or self.threshold is not None
        if has_positives and self.type not in (None, TaskType.BINARY):
            raise InputError(f"a {self.type} task has no positive_class or threshold; remove it")
        if self.metric is not None:
            Metric.named(self.metric)
        if both := sorted({*self.categorical_columns} & {*self.text_columns}):
            raise InputError(f"{list_names(both)} is both categorical and text; keep one")
        if self.target in self.feature_columns:
            raise InputError(f"the target {self.target!r} is in feature_columns; take it out")
        if self.max_rows is not None and self.max_rows < 1:
            raise InputError(f"max_rows is {self.max_rows}; give a positive number")
        if self.download is not None:
            if self.download.format not in _FORMATS:
                raise unknown_name("download format", self.download.format, _FORMATS)
            if not self.download.files:
                raise InputError("its download has no files; give at least one url")
            for file in self.download.files:
                if not re.match(r"https?://[^/\s\[\]]+(/|$)", file.url):
                    raise InputError(f"{file.url!r} is no web address; use `path` for a local file")
