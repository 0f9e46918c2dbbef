"""AutoML systems: the interface that a setup names, and the systems that ship."""

from taskselect.automl.system import Budget, Params, Problem, Result, System, Trial

__all__ = ["Budget", "Params", "Problem", "Result", "System", "Trial"]
