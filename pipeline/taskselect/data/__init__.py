"""Data sets and tasks: sources, labels, metrics, splits and descriptors."""

from taskselect.data.columns import column_type, column_types
from taskselect.data.descriptors import Descriptor, describe_file
from taskselect.data.fetch import Fetched, FetchOptions, fetch_tasks
from taskselect.data.metrics import Metric, Objective, TaskType
from taskselect.data.spec import DatasetSpec
from taskselect.data.task import Part, Split, Task, read_split

__all__ = [
    "DatasetSpec",
    "Descriptor",
    "FetchOptions",
    "Fetched",
    "Metric",
    "Objective",
    "Part",
    "Split",
    "Task",
    "TaskType",
    "column_type",
    "column_types",
    "describe_file",
    "fetch_tasks",
    "read_split",
]
