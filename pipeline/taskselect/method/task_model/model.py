"""How the next change's logits on the train tasks will relate to its value on production."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taskselect.errors import list_names
from taskselect.method.arrays import Floats, Positions, evenly_spaced
from taskselect.method.evidence import Evidence
from taskselect.method.task_model.covariance import Covariance
from taskselect.method.task_model.features import MAX_FEATURES, Features, task_features
from taskselect.method.task_model.history import PastChanges, past_changes
from taskselect.method.task_model.kernel import fit_kernel

_KERNEL_WORTH = 6.0  # in past changes: with so many, history and the kernel count the same
_TRAIN_LANDMARKS, _HOLDOUT_LANDMARKS = 200, 100


@dataclass(frozen=True)
class TaskModel:
    """Production's value is `ideal_weights` times all the train logits, plus what none can tell."""

    smooth: Covariance  # of the train tasks, by the kernel alone
    production_loadings: Floats  # of production's mean logit, on the factors of `smooth`
    production_own: float
    past: PastChanges
    notes: tuple[str, ...] = ()

    @classmethod
    def fit(cls, evidence: Evidence) -> "TaskModel":
        features, past = task_features(evidence), past_changes(evidence)
        train, holdout = len(evidence.train.descriptors), len(evidence.holdout.descriptors)
        kernel = fit_kernel(features.scores[:train], features.scores[train:], past)
        landmarks = np.append(
            evenly_spaced(train, _TRAIN_LANDMARKS),
            train + evenly_spaced(holdout, _HOLDOUT_LANDMARKS),
        )
        both = kernel.covariance(features.scores, landmarks)
        return cls(
            both.only(np.arange(train)),
            both.loadings[train:].mean(axis=0),
            float(both.own[train:].mean() / holdout),
            past,
            _notes(features, past),
        )

    @cached_property
    def ideal_weights(self) -> Floats:
        """The best weights if every train task were run."""
        return self.smooth.solve(self.smooth.loadings @ self.production_loadings)

    @cached_property
    def least_variance(self) -> float:
        """Of the error that even the ideal weights leave."""
        miss = self.ideal_weights @ self.smooth.loadings - self.production_loadings
        return float(miss @ miss + self.ideal_weights**2 @ self.smooth.own + self.production_own)

    @cached_property
    def blended(self) -> Covariance:
        """What past changes showed of the train tasks, shrunk toward the kernel."""
        if not len(self.past.logits):
            return self.smooth
        trust = self.past.independent / (self.past.independent + _KERNEL_WORTH)
        logits, lost = self.past.filled()
        seen = logits.T * np.sqrt(trust * self.past.weights)
        return Covariance(
            np.hstack([np.sqrt(1 - trust) * self.smooth.loadings, seen]),
            (1 - trust) * self.smooth.own + trust * lost,
        )

    def error_variance(self, rows: Positions, weights: Floats) -> float:
        """Of an estimate with these weights on the train tasks at `rows`.

        Tasks are chosen to look good on past changes, so what those promise counts only half.
        """
        gap = self.ideal_weights.copy()
        gap[rows] -= weights
        both = gap @ self.smooth.times(gap) + gap @ self.blended.times(gap)
        return self.least_variance + float(both) / 2


def _notes(features: Features, past: PastChanges) -> tuple[str, ...]:
    notes = []
    has_features = features.scores.shape[1] > 0
    if not len(past.logits):
        basis = "descriptors alone" if has_features else "name, since no descriptor differs either"
        notes.append(
            f"the log has no history (two setups that ran the same tasks), so tasks are chosen by "
            f"{basis}; add earlier setups' runs for a better choice"
        )
    elif not has_features:
        notes.append(
            "no descriptor tells the tasks apart, so they are chosen by history alone, "
            "as if production were like the log"
        )
    if features.dropped:
        notes.append(
            f"only {MAX_FEATURES} descriptors are used, which leaves out "
            f"{list_names(features.dropped)}"
        )
    return tuple(notes)
