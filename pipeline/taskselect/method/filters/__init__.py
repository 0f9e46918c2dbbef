"""Filters: ways to choose the development tasks that stand for production."""

from taskselect.method.filters.distance import NearestByAllDescriptors, NearestByDescriptor
from taskselect.method.filters.oracle import Oracle
from taskselect.method.filters.performance import NearestByPerformance
from taskselect.method.filters.simple import AllTasks, RandomTasks

__all__ = [
    "AllTasks",
    "NearestByAllDescriptors",
    "NearestByDescriptor",
    "NearestByPerformance",
    "Oracle",
    "RandomTasks",
]
