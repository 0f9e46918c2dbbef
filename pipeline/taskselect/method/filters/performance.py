"""Algorithm 7: tasks are alike if the same hyperparameters do well on them."""

import numpy as np
import pandas as pd

from taskselect.errors import unknown_name
from taskselect.method.arrays import Floats
from taskselect.method.evidence import TaskView
from taskselect.method.filters.base import FilterUnavailable
from taskselect.method.filters.similarity import SimilarityFilter
from taskselect.method.surrogates import (
    MIN_TRIALS,
    Surrogate,
    complete_trials,
    configurations,
    fit_surrogate,
    trials_digest,
)

_CORRELATIONS = ("spearman", "pearson")


class NearestByPerformance(SimilarityFilter):
    """The tasks whose surrogate best predicts a holdout task's own trials.

    Args:
        correlation: "spearman" or "pearson".

    Example:
        >>> NearestByPerformance("pearson").correlation
        'pearson'
    """

    pairwise = True

    def __init__(self, correlation: str = "spearman") -> None:
        if correlation not in _CORRELATIONS:
            raise unknown_name("correlation", correlation, _CORRELATIONS)
        self.correlation = correlation
        self.surrogates: dict[str, Surrogate | None] = {}  # by the digest of their trials

    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        """Correlate trials with predictions. See `SimilarityFilter.similarities`."""
        tried = complete_trials(holdout.baseline_trials)
        points = configurations(tried)
        similarities = pd.DataFrame(np.nan, holdout.names, train.names)
        if not points.empty:
            predicted = self._predictions(train, points)
            for task, rows in tried.groupby("task").indices.items():
                if len(rows) >= MIN_TRIALS and not predicted.empty:
                    similarities.loc[task, predicted.columns] = self._correlations(
                        predicted.iloc[rows], tried["quality"].iloc[rows]
                    )
        if similarities.isna().all(axis=None):
            raise FilterUnavailable(
                "this filter needs the baseline's complete trials on both sides;"
                " name a setup that has trials with trials_setup=, or choose another filter"
            )
        return similarities.to_numpy()

    def _predictions(self, train: TaskView, points: pd.DataFrame) -> pd.DataFrame:
        """(points, train tasks that have a surrogate)."""
        point, _ = pd.factorize(pd.util.hash_pandas_object(points, index=False))
        distinct = points.iloc[np.unique(point, return_index=True)[1]]
        predicted = {}
        for task, trials in complete_trials(train.baseline_trials).groupby("task"):
            digest = trials_digest(trials)
            if digest not in self.surrogates:
                self.surrogates[digest] = fit_surrogate(trials)
            if surrogate := self.surrogates[digest]:
                predicted[task] = surrogate.predict(distinct)[point]
        return pd.DataFrame(predicted)

    def _correlations(self, predicted: pd.DataFrame, actual: pd.Series) -> Floats:
        columns = pd.DataFrame(np.column_stack([actual, predicted]))
        values = (columns.rank() if self.correlation == "spearman" else columns).to_numpy()
        centred = values - values.mean(axis=0)
        norms = np.where(np.ptp(values, axis=0) > 0, np.linalg.norm(centred, axis=0), np.nan)
        # Rounded, so that equal correlations tie however the sums were ordered.
        return np.round(centred[:, 0] @ centred[:, 1:] / (norms[0] * norms[1:]), 12)
