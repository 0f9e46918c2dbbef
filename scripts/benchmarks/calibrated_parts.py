"""The calibrated filter with one part at a time taken out, on drawn scenarios."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from benchmarks.calibrated_replay import SIDES, backtest
from tabulate import tabulate

from taskselect import Log, read_log
from taskselect.evaluation.scenarios import Scenario, draw_scenarios, read_scenarios
from taskselect.method import calibrated, features, task_model
from taskselect.method.constants import MODEL
from taskselect.method.history import past_changes


def _no_history(evidence):
    return past_changes(replace(evidence, history=evidence.history[:0]))


def _all_alike(evidence):
    past = past_changes(evidence)
    return replace(past, weights=np.full(len(past.weights), 1 / len(past.weights)))


def _equal_weights(_, rows):
    return np.full(len(rows), 1 / len(rows))


def _no_behaviour(_, tasks):
    return np.empty((len(tasks), 0))


Trial = tuple[Log, Sequence[Scenario]]

NOISE_DESCRIPTORS = 20
WHOLE = "nothing"
TAKEN_OUT = {
    WHOLE: nullcontext(),
    "all history": patch.object(task_model, "past_changes", _no_history),
    "history's covariance": patch.dict(vars(MODEL), kernel_worth=np.inf),
    "the weights": patch.object(calibrated, "best_weights", _equal_weights),
    "the baseline's behaviour": patch.object(features, "_behaviour", _no_behaviour),
    "relevance from history": patch.object(task_model, "_explained", lambda *_: 1.0),
    "relevance from shift": patch.dict(vars(MODEL), shift_relevance=0.0),
    "more weight on the baseline's changes": patch.object(task_model, "past_changes", _all_alike),
    "a scale per change": patch.dict(vars(MODEL), freedom_with_history=1e5),
}


def print_contributions(folders: Sequence[Path], count: int, seed: int) -> None:
    trials = [_drawn(read_log(folder), count, seed) for folder in folders]
    rows = _without(TAKEN_OUT, trials) | _figures(["n_rows", "all", "random"], trials)
    _print(f"On {count} drawn scenarios of each log", rows)


def print_safeguards(folders: Sequence[Path], count: int, seed: int) -> None:
    """Two parts are for cases that drawn scenarios of these logs do not hold."""
    rng, noisy = np.random.default_rng(seed), []
    for folder in folders:
        log, scenarios = _drawn(read_log(folder), count, seed)
        noise = {f"noise_{n}": rng.random(len(log.tasks)) for n in range(NOISE_DESCRIPTORS)}
        noisy.append((Log(log.tasks.assign(**noise), log.runs), scenarios))
    _print(
        f"On {count} drawn scenarios of each log, with {NOISE_DESCRIPTORS} descriptors of noise",
        _without([WHOLE, "relevance from history"], noisy),
    )
    log = read_log(folders[-1])
    given = [(log, read_scenarios(folders[-1] / "scenarios.json", log))]
    _print(
        f"On the given scenarios of {folders[-1].name}",
        _without([WHOLE, "relevance from shift"], given),
    )


def print_limits(folder: Path) -> None:
    """Each kind of shift alone, and all of them where nothing tells the filter of them."""
    log = read_log(folder)
    shifted = [one for one in read_scenarios(folder / "scenarios.json", log) if one.shift != "none"]
    tables = {
        shift: backtest(log, [one for one in shifted if one.shift == shift], ["calibrated"])
        for shift in sorted({one.shift for one in shifted})
    }
    with TAKEN_OUT["the baseline's behaviour"]:
        tables["any, unseen"] = backtest(
            Log(log.tasks[["task"]], log.runs), shifted, ["calibrated"]
        )
    rows = {name: table.iloc[0].to_dict() for name, table in tables.items()}
    _print(f"On the given scenarios of {folder.name}, by shift", rows)


def _drawn(log: Log, count: int, seed: int) -> Trial:
    return log, draw_scenarios(log, count, np.random.default_rng(seed))


def _without(parts: Iterable[str], trials: Sequence[Trial]) -> dict[str, dict]:
    rows = {}
    for part in parts:
        with TAKEN_OUT[part]:
            rows[f"without {part}"] = _figures(["calibrated"], trials)["calibrated"]
    return rows


def _figures(names: Sequence[str], trials: Sequence[Trial]) -> dict[str, dict]:
    """By filter, means over the logs."""
    tables = [backtest(log, scenarios, names) for log, scenarios in trials]
    means = pd.concat(tables).groupby(["filter", "shifted"]).mean()
    return {
        name: {
            f"{measure}, {side}": means[measure][name, shifted]
            for measure in ("excess_loss", "coverage")
            for shifted, side in SIDES.items()
        }
        for name in names
    }


def _print(title: str, rows: dict[str, dict]) -> None:
    text = tabulate(pd.DataFrame(rows).T, "keys", "github", floatfmt=".4f")
    print(f"{title}:\n\n{text}\n", flush=True)
