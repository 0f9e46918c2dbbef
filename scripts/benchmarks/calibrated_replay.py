"""A backtest of a published log, as a table indexed by shift and filter."""

from collections.abc import Sequence

import pandas as pd

from taskselect import Log
from taskselect.evaluation.backtest import BacktestDesign, run_backtest
from taskselect.evaluation.scenarios import Scenario
from taskselect.method.builtin import builtin_filter
from taskselect.method.improvement import Scoring

LOGS = ("autogluon-ablation", "autogluon-budgets")
LENGTH = 8
SIDES = {True: "shift", False: "no shift"}


def backtest(
    log: Log, scenarios: Sequence[Scenario], names: Sequence[str], cost_share: float | None = None
) -> pd.DataFrame:
    filters = {name: builtin_filter(name) for name in names}
    replayed = run_backtest(
        log, filters, scenarios, BacktestDesign(Scoring("matched"), (LENGTH,), cost_share)
    )
    return replayed.results.drop(columns="length").set_index(["shifted", "filter"])
