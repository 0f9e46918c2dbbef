"""The filters that ship, by name."""

from taskselect.errors import unknown_name
from taskselect.method.calibrated import Calibrated
from taskselect.method.filters.base import Filter
from taskselect.method.filters.distance import NearestByAllDescriptors, NearestByDescriptor
from taskselect.method.filters.oracle import Oracle, refuse_oracle
from taskselect.method.filters.performance import NearestByPerformance
from taskselect.method.filters.simple import AllTasks, RandomTasks


def builtin_filters() -> dict[str, Filter | Oracle]:
    """What `conf/filter/` ships, for callers without Hydra."""
    return {
        "all": AllTasks(),
        "random": RandomTasks(),
        "n_rows": NearestByDescriptor("n_rows"),
        "n_features": NearestByDescriptor("n_features"),
        "descriptors": NearestByAllDescriptors(),
        "performance": NearestByPerformance(),
        "oracle": Oracle(),
        "calibrated": Calibrated(),
    }


def builtin_filter(name: str) -> Filter:
    """A filter that can serve production, which the oracle cannot."""
    filters = builtin_filters()
    if name not in filters:
        raise unknown_name("filter", name, filters)
    return refuse_oracle(filters[name])
