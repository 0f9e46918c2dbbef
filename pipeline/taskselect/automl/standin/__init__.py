"""The AutoML system that stands in for the paper's, and the search that it runs."""

from taskselect.automl.standin.system import StandIn

__all__ = ["StandIn"]
