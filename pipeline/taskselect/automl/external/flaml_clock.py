"""Putting FLAML on our budget's clock.

FLAML has no option for this. It reads `time.time()` to stop, to cut a fit short and to choose the
next learner, so on a busy machine it would get less work done than the stand-in.
"""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace

from taskselect.automl.budget import Budget

_TICK = 1e-3


@contextmanager
def on_budget_clock(budget: Budget) -> Iterator[None]:
    """Within the block, `time.time()` in FLAML's modules, and only there, is the budget's clock."""
    fake_time = SimpleNamespace(**vars(time) | {"time": _clock(budget)})
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name.startswith("flaml.") and vars(module).get("time") is time
    ]
    for module in modules:
        vars(module)["time"] = fake_time
    try:
        yield
    finally:
        for module in modules:
            vars(module)["time"] = time


def _clock(budget: Budget) -> Callable[[], float]:
    if budget.trials is None:
        return budget.now
    # A budget in trials must repeat exactly, so time passes by one tick for each look at it.
    ticks = itertools.count(1)
    return lambda: next(ticks) * _TICK
