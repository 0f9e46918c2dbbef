"""Configurations as arrays, for optimizers that score hundreds of candidates at a time."""

from collections.abc import Sequence

import numpy as np

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.family import ROOT
from taskselect.automl.parameters import Choice
from taskselect.automl.space import Space
from taskselect.automl.system import Params

_STEP = 0.15  # of a range, to a neighbour
_REDRAW = 0.15  # the chance that a neighbour's parameter is drawn anew


class Points:
    """A point has a position from 0 to 1 for the family, then for every parameter of the space."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._root = Choice(tuple(space.families))
        self._axes = [
            (owner, name, values)
            for owner, family in enumerate(space.families.values())
            for name, values in family.parameters.items()
        ]

    def random(self, count: int, rng: np.random.Generator) -> Matrix:
        return rng.random((count, 1 + len(self._axes)))

    def near(self, points: Matrix, count: int, rng: np.random.Generator) -> Matrix:
        """Neighbours of the given points, in the same families."""
        centres = points[rng.integers(len(points), size=count)]
        is_range = np.array([False, *(not isinstance(v, Choice) for _, _, v in self._axes)])
        moved = np.clip(centres + is_range * rng.normal(0, _STEP, centres.shape), 0, 1)
        redrawn = rng.random(centres.shape) < _REDRAW
        redrawn[:, 0] = False
        return np.where(redrawn, self.random(count, rng), moved)

    def of(self, params: Params) -> Vector:
        positions = [v.position(params[n]) if n in params else 0.5 for _, n, v in self._axes]
        return np.array([self._root.position(params[ROOT]), *positions])

    def configuration(self, point: Sequence[float] | Vector) -> Params:
        params = {ROOT: self._root.at(point[0])}
        active = self._space.family_of(params).parameters
        for (_, name, values), position in zip(self._axes, point[1:], strict=True):
            if name in active:
                params[name] = values.at(float(position))
        return params

    def embed(self, points: Matrix) -> Matrix:
        """Coordinates in which inactive parameters make no difference to any distance.

        An active range lies on an arc and an inactive one at its centre, equally far from every
        value (the arc kernel of Swersky et al., 2014). A choice is one-hot, or all zero.
        """
        families = _one_hot(points[:, 0], len(self._root.values))
        columns = [families]
        for (owner, _, values), positions in zip(self._axes, points.T[1:], strict=True):
            if isinstance(values, Choice):
                active = 0.5 * _one_hot(positions, len(values.values))
            else:
                angles = positions * np.pi / 2
                active = np.column_stack([np.cos(angles), np.sin(angles)])
            columns.append(active * families[:, [owner]])
        return np.hstack(columns)


def _one_hot(positions: Vector, count: int) -> Matrix:
    return np.eye(count)[np.minimum((positions * count).astype(int), count - 1)]
