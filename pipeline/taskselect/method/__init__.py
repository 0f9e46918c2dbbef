"""The paper's algorithms and ours, as functions of arrays and tables."""

from taskselect.method.builtin import builtin_filter, builtin_filters, builtin_names
from taskselect.method.calibrated import Calibrated
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters import Filter, Selection, SimilarityFilter
from taskselect.method.improvement import (
    Change,
    Scoring,
    improvement_probability,
    task_improvements,
)

__all__ = [
    "Calibrated",
    "Change",
    "Evidence",
    "Filter",
    "Scoring",
    "Selection",
    "SimilarityFilter",
    "TaskView",
    "builtin_filter",
    "builtin_filters",
    "builtin_names",
    "improvement_probability",
    "task_improvements",
]
