"""Hyperopt's TPE, driven by `fmin` over nested choices."""

import math
from functools import partial
from typing import Any

import numpy as np
from hyperopt import JOB_STATE_DONE, STATUS_FAIL, STATUS_OK, Trials, fmin, hp, tpe
from optimizer_protocol import Point, Search, serve


def minimize(search: Search, startup_trials: int, candidates: int) -> None:
    """Propose points until the process is ended.

    Args:
        search: The space, and what has been tried.
        startup_trials: How many trials come before the first model.
        candidates: How many draws each proposal is chosen from.
    """
    branches = [
        {search.root: index, **{name: _draw(name, **values) for name, values in family.items()}}
        for index, family in enumerate(search.families)
    ]
    fmin(
        lambda point: _result(search.evaluate({name: float(v) for name, v in point.items()})),
        hp.choice(search.root, branches),
        algo=partial(tpe.suggest, n_startup_jobs=startup_trials, n_EI_candidates=candidates),
        trials=_history(search),
        rstate=np.random.default_rng(search.seed),
        show_progressbar=False,
    )


def _draw(name: str, choices: int = 0, **values: Any) -> Any:
    if choices:
        return hp.choice(name, list(range(choices)))
    margin = 0.5 if values["whole"] else 0  # so that a bound is drawn as often as its neighbour
    ends = [values["low"] - margin, values["high"] + margin]
    if values["log"]:
        ends = [math.log(end) for end in ends]
        return hp.qloguniform(name, *ends, 1) if values["whole"] else hp.loguniform(name, *ends)
    return hp.quniform(name, *ends, 1) if values["whole"] else hp.uniform(name, *ends)


def _result(loss: float | None) -> dict[str, Any]:
    return {"status": STATUS_FAIL} if loss is None else {"status": STATUS_OK, "loss": loss}


def _history(search: Search) -> Trials:
    """`fmin`'s own `points_to_evaluate` has no way to say that a parameter is inactive."""
    names = [search.root, *(name for family in search.families for name in family)]

    def record(number: int, point: Point) -> dict[str, Any]:
        return {
            "tid": number,
            "cmd": None,
            "idxs": {name: [number] if name in point else [] for name in names},
            "vals": {name: [point[name]] if name in point else [] for name in names},
        }

    trials = Trials()
    for point, loss in search.tried:
        (number,) = trials.new_trial_ids(1)
        (trial,) = trials.new_trial_docs([number], [None], [_result(loss)], [record(number, point)])
        trials.insert_trial_doc(trial | {"state": JOB_STATE_DONE})
    trials.refresh()
    return trials


if __name__ == "__main__":
    serve(minimize)
