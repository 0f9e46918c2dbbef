"""One run of the stand-in: it trains what an optimizer proposes, and keeps the best models."""

import logging
from dataclasses import dataclass

import numpy as np

from taskselect.automl.arrays import Vector
from taskselect.automl.budget import Budget
from taskselect.automl.features.encoding import Encoding
from taskselect.automl.features.views import Features, View
from taskselect.automl.learners.base import Job
from taskselect.automl.metrics import auc_noise
from taskselect.automl.optimizers.base import Objective, Prune
from taskselect.automl.space import Space
from taskselect.automl.standin.costs import CostModel
from taskselect.automl.standin.pacing import Pace, shows_promise
from taskselect.automl.standin.training import Trained, train
from taskselect.automl.system import Params, Problem, Trial

_log = logging.getLogger(__name__)

_MOST_FAILURES = 20  # before the first model; the fault is then not one configuration's
_STEPS_TO_JUDGE = 4  # a trial that cannot afford these is not started
# Proposals cost time too. After so many refusals in a row one step will do, and then anything.
_CHOOSY_REFUSALS, _MOST_REFUSALS = 3, 20


@dataclass(frozen=True)
class Model:
    """A trial's log odds."""

    family: str
    rank: tuple[float, float]  # its validation AUC, then its merit to settle ties
    validation: Vector
    test: Vector


class Search(Objective):
    def __init__(
        self, problem: Problem, space: Space, budget: Budget, seed: int, models_kept: int = 1
    ) -> None:
        self._pace = Pace(budget)
        self._features = Features(problem)
        self._labels = problem.validation.labels
        self._rng = np.random.default_rng(seed)
        self._costs = CostModel()
        self._models_kept = models_kept
        self._refusals = 0
        self.space = space.on_task(self._features.traits)
        self.trials: list[Trial] = []
        self.models: list[Model] = []  # best first
        self.error: Exception | None = None  # of the last trial that failed

    def progress(self) -> float:
        if not self.models and len(self.trials) >= _MOST_FAILURES:
            return 1.0
        return self._pace.progress(len(self.trials))

    def evaluate(
        self, params: Params, prune: Prune | None = None, rows: float = 1.0
    ) -> Trial | None:
        if self._refuses(params, rows):
            return None
        started = self._pace.elapsed()
        try:
            quality, state, fidelity = self._run(params, prune, rows)
        except (OSError, MemoryError):
            raise  # the machine's fault, not the configuration's
        except Exception as error:  # one bad configuration must not lose the run
            _log.warning("a trial failed (%r): %s", error, params)
            self.error = error
            quality, state, fidelity = None, "failed", rows
        ended = self._pace.elapsed()
        # Further digits are noise, and would be a sixth of a log's size.
        times = round(ended - started, 4), round(ended, 4)
        self.trials.append(Trial(params, quality, state, fidelity, *times))
        return self.trials[-1]

    def _refuses(self, params: Params, rows: float) -> bool:
        step = rows * self._costs.step_seconds(self.space.family_of(params), params)
        allowed = self._pace.most_seconds(len(self.trials))
        steps = _STEPS_TO_JUDGE if self._refusals < _CHOOSY_REFUSALS else 1
        refuses = step > 0 and steps * step > allowed and self._refusals < _MOST_REFUSALS
        self._refusals = self._refusals + 1 if refuses else 0
        return refuses

    def _run(self, params: Params, prune: Prune | None, rows: float) -> tuple[float, str, float]:
        pace, family = self._pace, self.space.family_of(params)
        is_new = all(self.space.family_of(trial.params) is not family for trial in self.trials)
        deadline = pace.elapsed() + pace.most_seconds(len(self.trials))
        settings = family.settings(params)
        data = self._features.view(Encoding.among(settings), rows)
        started = pace.elapsed()

        def give_up(curve: list[float]) -> bool:
            if prune is not None and prune(len(curve), curve[-1]):
                return True
            is_free = pace.elapsed() - started < pace.free_seconds(is_new)
            return not (is_free or self._could_win(curve))

        job = Job(data, settings, self._rng.spawn(1)[0], lambda: pace.elapsed() > deadline)
        trained = train(family.learner, job, self._labels, give_up)
        self._costs.record(family, params, (pace.elapsed() - started) / trained.steps / rows)
        self._keep(family.name, trained, data)
        share = 1.0 if trained.state == "complete" else trained.steps / (family.learner.steps + 1)
        return trained.quality, trained.state, rows * share

    def _could_win(self, curve: list[float]) -> bool:
        best = self.models[0].rank[0] if self.models else 0.0
        return shows_promise(curve, best, auc_noise(self._labels, best))

    def _keep(self, family: str, trained: Trained, data: View) -> None:
        """Test rows are predicted now, inside the budget, and only for a model that is kept."""
        rank, checkpoint = (trained.quality, trained.merit), trained.checkpoint
        if len(self.models) < self._models_kept or rank > self.models[-1].rank:
            model = Model(family, rank, checkpoint.validation, checkpoint.predict(data.test))
            ranked = sorted([*self.models, model], key=lambda model: model.rank, reverse=True)
            self.models = ranked[: self._models_kept]
