"""The stand-in as a `System`: from a setup's options to a result."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from taskselect.automl.arrays import Labels, Matrix, Vector
from taskselect.automl.features.views import Features
from taskselect.automl.learners.base import Learner, log_odds
from taskselect.automl.metrics import criterion
from taskselect.automl.optimizers.base import Optimizer
from taskselect.automl.space import Space
from taskselect.automl.standin.search import Search
from taskselect.automl.system import Budget, Problem, Result, System, check_count
from taskselect.errors import InputError

_ENSEMBLE_CANDIDATES = 16


class StandIn(System):
    """Searches a conditional space of model families, their settings and their features.

    `families` restricts the space, and `learners` swaps the learners of some families. With an
    `ensemble_size` above 1 the result is a blend of the best trials, chosen in so many rounds.
    """

    revision = 2

    def __init__(
        self,
        space: Space,
        optimizer: Optimizer,
        families: Sequence[str] | None = None,
        learners: Mapping[str, Learner] | None = None,
        ensemble_size: int = 1,
    ) -> None:
        if not isinstance(space, Space):
            raise InputError("the stand-in's space is not a Space; write `space: ${space}`")
        if not isinstance(optimizer, Optimizer):
            raise InputError(
                "the stand-in's optimizer is not an Optimizer; write `optimizer: ${optimizer}`"
            )
        if isinstance(families, str):
            raise InputError(f"families must be a list; write [{families}]")
        space = space.with_learners(learners or {})
        self.space = space if families is None else space.only(families)
        self.optimizer = optimizer
        self.ensemble_size = check_count("ensemble_size", ensemble_size)

    def prepare(self, problem: Problem) -> None:
        Features(problem).prepare()

    def search(self, problem: Problem, budget: Budget, seed: int) -> Result:
        training_seed, optimizer_seed = map(int, np.random.SeedSequence(seed).generate_state(2))
        models_kept = _ENSEMBLE_CANDIDATES if self.ensemble_size > 1 else 1
        search = Search(problem, self.space, budget, training_seed, models_kept)
        self.optimizer.run(search, search.space.starts(problem.warm_start), optimizer_seed)
        if not search.models:
            raise RuntimeError(
                f"every trial failed, the last with {search.error!r}"
            ) from search.error
        best = search.models[0]
        if len(search.models) == 1:
            return Result(best.validation, best.test, search.trials, best.family)
        validation = np.array([model.validation for model in search.models], float)
        test = np.array([model.test for model in search.models], float)
        weights = select_ensemble(validation, problem.validation.labels, self.ensemble_size)
        family = search.models[int(weights.argmax())].family
        return Result(weights @ expit(validation), weights @ expit(test), search.trials, family)


def select_ensemble(logits: Matrix, labels: Labels, size: int) -> Vector:
    """A weight for each row of `logits` (models by validation rows).

    Each round adds the model that helps most, even one already in; the best round is kept.
    """
    probabilities = expit(logits)
    counts, total = np.zeros(len(logits)), np.zeros(len(labels))
    best, weights = -np.inf, counts
    for members in range(1, size + 1):
        criteria = [
            criterion(labels, blend) for blend in log_odds((total + probabilities) / members)
        ]
        chosen = int(np.argmax(criteria))
        counts[chosen] += 1
        total += probabilities[chosen]
        if criteria[chosen] > best:
            best, weights = criteria[chosen], counts / members
    return weights
