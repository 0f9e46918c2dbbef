"""Optuna's samplers, with every trial trained in full."""

from collections.abc import Sequence
from typing import Any

import optuna

from taskselect.automl.checks import check_count
from taskselect.automl.family import ROOT
from taskselect.automl.optimizers.base import Objective
from taskselect.automl.optimizers.study import OptunaOptimizer
from taskselect.automl.parameters import Choice, Parameter
from taskselect.automl.space import Space
from taskselect.automl.system import Params, Value


class Random(OptunaOptimizer):
    def sampler(self, space: Space, seed: int) -> optuna.samplers.BaseSampler:
        return optuna.samplers.RandomSampler(seed)


class Grid(OptunaOptimizer):
    """Every combination of `levels` values per range, in random order, each once."""

    def __init__(self, levels: int = 3) -> None:
        self.levels = check_count("optimizer.levels", levels)

    def sampler(self, space: Space, seed: int) -> optuna.samplers.BaseSampler:
        return optuna.samplers.BruteForceSampler(seed)  # GridSampler knows no conditions

    def suggest(self, trial: optuna.Trial, name: str, values: Parameter) -> Value:
        return super().suggest(trial, name, Choice(tuple(values.levels(self.levels))))

    def run(self, objective: Objective, starts: Sequence[Params], seed: int) -> None:
        for params in starts:  # they lie off the grid, so the study is not told of them
            if objective.progress() < 1:
                objective.evaluate(params)
        super().run(objective, (), seed)


class TPE(OptunaOptimizer):
    """Tree-structured Parzen estimators, joint within each family."""

    def __init__(self, startup_trials: int = 6, candidates: int = 24) -> None:
        self.startup_trials = check_count("optimizer.startup_trials", startup_trials)
        self.candidates = check_count("optimizer.candidates", candidates)

    def sampler(self, space: Space, seed: int) -> optuna.samplers.BaseSampler:
        tpe = optuna.samplers.TPESampler(
            n_startup_trials=self.startup_trials,
            n_ei_candidates=self.candidates,
            multivariate=True,
            group=False,
            constant_liar=False,
            seed=seed,
        )
        return _FamilyFirst(tpe, space)


class _FamilyFirst(optuna.samplers.BaseSampler):
    """Draws the family, then its parameters jointly.

    TPE's own `group=True` does the same, but draws for every family each time, at thrice the cost.
    """

    def __init__(self, tpe: optuna.samplers.TPESampler, space: Space) -> None:
        self._tpe, self._space = tpe, space
        self._drawn: dict[int, dict[str, Any]] = {}  # by the trial's number

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
        return {}

    def sample_relative(self, study: Any, trial: Any, search_space: Any) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        if param_name != ROOT and trial.number not in self._drawn:
            parameters = self._space.family_of(trial.params).parameters
            branch = {name: _distribution(values) for name, values in parameters.items()}
            self._drawn = {trial.number: self._tpe.sample_relative(study, trial, branch)}
        if param_name in (drawn := self._drawn.get(trial.number, {})):
            return drawn[param_name]
        return self._tpe.sample_independent(study, trial, param_name, param_distribution)


def _distribution(values: Parameter) -> optuna.distributions.BaseDistribution:
    if isinstance(values, Choice):
        return optuna.distributions.CategoricalDistribution(values.values)
    if values.whole:
        return optuna.distributions.IntDistribution(int(values.low), int(values.high), values.log)
    return optuna.distributions.FloatDistribution(values.low, values.high, values.log)
