"""Optimizers that judge configurations on part of their training, and so try more of them."""

from collections.abc import Sequence

import optuna

from taskselect.automl.learners.base import MOST_STEPS
from taskselect.automl.optimizers.base import Evaluator, Optimizer, Prune
from taskselect.automl.optimizers.samplers import TPE, Random
from taskselect.automl.space import Space
from taskselect.automl.system import Params, Trial, check_count
from taskselect.errors import InputError


class SuccessiveHalving(Random):
    """Random configurations; at each rung of steps, one in `reduction` goes on.

    This is the asynchronous form: a trial is ranked among those that reached the rung before it.

    Args:
        first_rung: The steps before the first pruning.
        reduction: The factor between rungs.
    """

    def __init__(self, first_rung: int = 1, reduction: int = 3) -> None:
        self.first_rung = check_count("optimizer.first_rung", first_rung)
        self.reduction = check_count("optimizer.reduction", reduction, least=2)
        if first_rung >= MOST_STEPS:
            raise InputError(f"optimizer.first_rung is {first_rung}; give less than {MOST_STEPS}")

    def pruner(self) -> optuna.pruners.BasePruner:
        return optuna.pruners.SuccessiveHalvingPruner(self.first_rung, self.reduction)


class Hyperband(SuccessiveHalving):
    """Successive halving in several brackets, each of which starts to prune a rung later."""

    def pruner(self) -> optuna.pruners.BasePruner:
        # A rung at the last step would prune nothing, and its bracket would be plain sampling.
        return optuna.pruners.HyperbandPruner(self.first_rung, MOST_STEPS - 1, self.reduction)


class BOHB(Hyperband):
    """Hyperband with TPE's proposals. Optuna's TPE pools all rungs, where BOHB models one.

    Args:
        first_rung: The steps before the first pruning.
        reduction: The factor between rungs.
        startup_trials: How many trials come before TPE's first model.
    """

    def __init__(self, first_rung: int = 1, reduction: int = 3, startup_trials: int = 6) -> None:
        super().__init__(first_rung, reduction)
        self._tpe = TPE(startup_trials)

    def sampler(self, space: Space, seed: int) -> optuna.samplers.BaseSampler:
        return self._tpe.sampler(space, seed)


class MultiStage(Optimizer):
    """TPE on a sample of the rows, then TPE on all of them from its best configurations.

    Args:
        rows: The share of the rows in the first stage.
        budget_share: Its share of the budget.
        promoted: How many of its configurations start the second stage.
    """

    def __init__(self, rows: float = 0.25, budget_share: float = 0.4, promoted: int = 4) -> None:
        for name, share in ("rows", rows), ("budget_share", budget_share):
            if not isinstance(share, int | float) or not 0 < share < 1:
                raise InputError(f"optimizer.{name} is {share!r}; give a share between 0 and 1")
        self.rows, self.budget_share = rows, budget_share
        self.promoted = check_count("optimizer.promoted", promoted)

    def run(self, evaluator: Evaluator, starts: Sequence[Params], seed: int) -> None:
        sample = _FirstStage(evaluator, self.rows, self.budget_share)
        TPE().run(sample, starts, seed)
        ranked = sorted(sample.scored, key=lambda trial: -(trial.quality or 0))
        promoted = [trial.params for trial in ranked[: self.promoted]]
        TPE(startup_trials=self.promoted).run(evaluator, promoted, seed ^ 1)


class _FirstStage(Evaluator):
    """An evaluator on fewer rows, with the first part of its budget."""

    def __init__(self, whole: Evaluator, rows: float, budget_share: float) -> None:
        self._whole, self._rows, self._budget_share = whole, rows, budget_share
        self.space = whole.space
        self.scored: list[Trial] = []

    def progress(self) -> float:
        return self._whole.progress() / self._budget_share

    def evaluate(
        self, params: Params, prune: Prune | None = None, rows: float = 1.0
    ) -> Trial | None:
        trial = self._whole.evaluate(params, prune, rows * self._rows)
        if trial is not None and trial.quality is not None:
            self.scored.append(trial)
        return trial
