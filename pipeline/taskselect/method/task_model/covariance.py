"""A covariance over tasks as shared factors plus a diagonal, which stays small for many tasks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taskselect.method.arrays import Floats, Positions


@dataclass(frozen=True)
class Covariance:
    """`loadings @ loadings.T + diag(own)`."""

    loadings: Floats  # (tasks, factors)
    own: Floats  # (tasks,), above 0

    def only(self, rows: Positions | NDArray[np.bool_]) -> "Covariance":
        return Covariance(self.loadings[rows], self.own[rows])

    def times(self, vector: Floats) -> Floats:
        return self.loadings @ (vector @ self.loadings) + self.own * vector

    def solve(self, vector: Floats) -> Floats:
        """The inverse of `times`, by way of the tasks or the factors, whichever are fewer."""
        tasks, factors = self.loadings.shape
        if tasks <= factors:
            full = self.loadings @ self.loadings.T + np.diag(self.own)
            return np.linalg.solve(full, vector).astype(float)
        scaled = self.loadings / self.own[:, np.newaxis]
        inner = np.eye(factors) + self.loadings.T @ scaled
        return vector / self.own - scaled @ np.linalg.solve(inner, vector @ scaled)
