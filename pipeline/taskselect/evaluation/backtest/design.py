"""What a backtest is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from taskselect.errors import InputError
from taskselect.evaluation.backtest.scenarios import Scenario
from taskselect.logs.log import Log
from taskselect.method.improvement import Scoring

MAX_TASKS = 2_000
_USUAL_LENGTHS = (2, 4, 8, 16)


@dataclass(frozen=True)
class BacktestDesign:
    """Selections are limited by `cost_share` if it is set, and else by `lengths`."""

    scoring: Scoring
    lengths: tuple[int, ...] = ()
    cost_share: float | None = None
    trials_setup: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.cost_share is not None and not 0 < self.cost_share <= 1:
            raise InputError(f"cost_share is {self.cost_share}; give a share above 0, at most 1")


def check_size(log: Log) -> None:
    if len(log.tasks) > MAX_TASKS:
        raise InputError(
            f"the log has {len(log.tasks):,} tasks, and a backtest takes up to {MAX_TASKS:,}; "
            "give it a sample of them"
        )


def settle_lengths(
    lengths: Sequence[int] | None, log: Log, scenarios: Sequence[Scenario]
) -> tuple[int, ...]:
    """The given lengths, checked, or the usual ones that every scenario can supply."""
    most = len(log.tasks) - max(len(scenario.production) for scenario in scenarios)
    if lengths is None:
        return tuple(sorted({min(length, most) for length in _USUAL_LENGTHS}))
    if not lengths or not all(1 <= length <= most for length in lengths):
        raise InputError(
            f"the lengths are {list(lengths)}; give 1 to {most}, a scenario's development tasks"
        )
    return tuple(sorted(set(lengths)))
