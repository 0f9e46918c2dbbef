"""What a trial will cost, judged from the run's earlier trials."""

from collections import defaultdict

import numpy as np

from taskselect.automl.arrays import Vector
from taskselect.automl.family import Family
from taskselect.automl.parameters import Range
from taskselect.automl.system import Params

_RIDGE = 0.1


class CostModel:
    """Per family, a ridge regression of the log seconds of a step on the parameters."""

    def __init__(self) -> None:
        self._seen: dict[str, list[tuple[Vector, float]]] = defaultdict(list)

    def record(self, family: Family, params: Params, step_seconds: float) -> None:
        self._seen[family.name].append((_describe(family, params), np.log(step_seconds + 1e-6)))

    def step_seconds(self, family: Family, params: Params) -> float:
        """Zero for a family that has not been tried, so that it will be."""
        if not self._seen[family.name]:
            return 0.0
        points, costs = map(np.array, zip(*self._seen[family.name], strict=True))
        centre = points.mean(axis=0)
        points -= centre
        gram = points.T @ points + _RIDGE * np.eye(len(centre))
        slopes = np.linalg.solve(gram, points.T @ (costs - costs.mean()))
        return float(np.exp(costs.mean() + (_describe(family, params) - centre) @ slopes))


def _describe(family: Family, params: Params) -> Vector:
    point: list[float] = []
    for name, values in family.parameters.items():
        if isinstance(values, Range):
            point.append(values.position(params[name]))
        else:
            point.extend(0.5 * (params[name] == value) for value in values.values)
    return np.array(point)
