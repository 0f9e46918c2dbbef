"""Filters: ways to choose the development tasks that stand for production."""

from taskselect.method.filters.base import Filter, FilterUnavailable, Selection, Selector
from taskselect.method.filters.distance import NearestByAllDescriptors, NearestByDescriptor
from taskselect.method.filters.performance import NearestByPerformance
from taskselect.method.filters.references import AllTasks, Oracle, RandomTasks
from taskselect.method.filters.similarity import SimilarityFilter

__all__ = [
    "AllTasks",
    "Filter",
    "FilterUnavailable",
    "NearestByAllDescriptors",
    "NearestByDescriptor",
    "NearestByPerformance",
    "Oracle",
    "RandomTasks",
    "Selection",
    "Selector",
    "SimilarityFilter",
]
