"""SMAC3's facade for hyperparameter optimization, driven by `ask` and `tell`."""

import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

from ConfigSpace import (
    Categorical,
    Configuration,
    ConfigurationSpace,
    EqualsCondition,
    Float,
    Integer,
)
from joblib import parallel_config
from optimizer_protocol import Search, serve
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.runhistory import StatusType, TrialInfo, TrialValue

_ENDLESS = 10**9  # the stand-in keeps the budget


def minimize(search: Search, startup_trials: int, candidates: int, retrain_after: int) -> None:
    """Propose points until the process is ended, or no new one is left.

    Args:
        search: The space, and what has been tried.
        startup_trials: How many trials come before the first model.
        candidates: How many random points the acquisition function is maximised from.
        retrain_after: How many proposals each model gives.
    """
    warnings.simplefilter("ignore", RuntimeWarning)  # it averages empty lists for a debug message
    space = _space(search)
    # Its forest takes every core unless told otherwise.
    with tempfile.TemporaryDirectory() as folder, parallel_config(backend="sequential"):
        scenario = Scenario(
            space,
            output_directory=Path(folder),
            deterministic=True,
            n_trials=_ENDLESS,
            seed=search.seed,
        )
        design = max(startup_trials - len(search.tried), 0)
        smac = Facade(
            scenario,
            initial_design=Facade.get_initial_design(scenario, n_configs=design),
            acquisition_maximizer=Facade.get_acquisition_maximizer(
                scenario, challengers=candidates
            ),
            config_selector=Facade.get_config_selector(scenario, retrain_after=retrain_after),
            logging_level=logging.ERROR,
        )
        results = _Results(smac)
        results.tell(
            [(TrialInfo(Configuration(space, p), seed=0), loss) for p, loss in search.tried]
        )
        while True:
            try:
                trial = smac.ask()
            except (ConfigurationSpaceExhaustedException, StopIteration):
                return
            point = {name: float(value) for name, value in trial.config.items()}
            results.tell([(trial, search.evaluate(point))])


def _space(search: Search) -> ConfigurationSpace:
    space = ConfigurationSpace(seed=search.seed)
    root = _parameter(search.root, choices=len(search.families))
    space.add(root)
    parameters = [
        (_parameter(name, **values), index)
        for index, family in enumerate(search.families)
        for name, values in family.items()
    ]
    space.add([parameter for parameter, _ in parameters])
    space.add([EqualsCondition(parameter, root, index) for parameter, index in parameters])
    return space


def _parameter(name: str, choices: int = 0, **values: Any) -> Any:
    if choices:
        return Categorical(name, list(range(choices)))
    kind = Integer if values["whole"] else Float
    return kind(name, (values["low"], values["high"]), log=values["log"])


class _Results:
    """Tells SMAC of losses. Its forest takes no infinity, so a failure gets the worst so far."""

    def __init__(self, smac: Facade) -> None:
        self._smac = smac
        self._losses: list[float] = []
        self._untold: list[tuple[TrialInfo, float | None]] = []

    def tell(self, results: list[tuple[TrialInfo, float | None]]) -> None:
        self._losses += [loss for _, loss in results if loss is not None]
        self._untold += results
        if not self._losses:
            return
        # SMAC adds 1e-10 to keep a logarithm finite, which losses in the millions would swallow.
        unit = abs(self._losses[0]) or 1.0
        for trial, loss in self._untold:
            cost = (max(self._losses) if loss is None else loss) / unit
            status = StatusType.CRASHED if loss is None else StatusType.SUCCESS
            self._smac.tell(trial, TrialValue(cost, status=status), save=False)
        self._untold = []


if __name__ == "__main__":
    serve(minimize)
