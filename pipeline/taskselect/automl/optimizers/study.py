"""Running an Optuna sampler and pruner on an objective."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import optuna

from taskselect.automl.family import ROOT
from taskselect.automl.optimizers.base import Objective, Optimizer
from taskselect.automl.parameters import Choice, Parameter
from taskselect.automl.space import Space
from taskselect.automl.system import Params, Value


class OptunaOptimizer(Optimizer):
    """Each run has its own study, in memory."""

    @abstractmethod
    def sampler(self, space: Space, seed: int) -> optuna.samplers.BaseSampler: ...

    def pruner(self) -> optuna.pruners.BasePruner | None:
        return None

    def suggest(self, trial: optuna.Trial, name: str, values: Parameter) -> Value:
        if isinstance(values, Choice):
            return trial.suggest_categorical(name, values.values)  # type: ignore[return-value]
        if values.whole:
            return trial.suggest_int(name, int(values.low), int(values.high), log=values.log)
        return trial.suggest_float(name, values.low, values.high, log=values.log)

    def run(self, objective: Objective, starts: Sequence[Params], seed: int) -> None:
        if objective.progress() >= 1:
            return

        def stop_when_spent(study: optuna.Study, _: object) -> None:
            if objective.progress() >= 1:
                study.stop()

        with _quiet_optuna():
            pruner = self.pruner()
            study = optuna.create_study(
                study_name=str(seed),  # Hyperband draws its brackets from the name
                direction="maximize",
                sampler=self.sampler(objective.space, seed),
                pruner=pruner or optuna.pruners.NopPruner(),
            )
            for params in starts:
                study.enqueue_trial(params)
            study.optimize(
                lambda trial: self._try(objective, trial, prunes=pruner is not None),
                callbacks=[stop_when_spent],
            )

    def _try(self, objective: Objective, trial: optuna.Trial, prunes: bool) -> float:
        families = objective.space.families
        params = {ROOT: self.suggest(trial, ROOT, Choice(tuple(families)))}
        for name, values in objective.space.family_of(params).parameters.items():
            params[name] = self.suggest(trial, name, values)
        pruned = False

        def prune(step: int, quality: float) -> bool:
            nonlocal pruned
            trial.report(quality, step)
            pruned = trial.should_prune()
            return pruned

        result = objective.evaluate(params, prune if prunes else None)
        if pruned or result is None or result.quality is None:
            raise optuna.TrialPruned  # samplers rank these last, and so steer away from them
        return result.quality


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
