"""The calibrated filter: what each part of its model contributes, where it fails, and its speed.

`scripts/benchmark filters` sets it beside the other filters.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from benchmarks.large_logs import runs, tasks
from benchmarks.published_logs import AUTOGLUON, LOGS, read_published
from benchmarks.targets import Target, conclude
from benchmarks.timing import measure
from scipy.special import expit
from scipy.stats import gmean
from tabulate import tabulate

from taskselect import Log, read_log, write_log
from taskselect.evaluation.backtest import cases_of
from taskselect.evaluation.engine import Engine, excess_loss, mean_over
from taskselect.evaluation.partitions import Sizes, lay_out
from taskselect.evaluation.replay import Case
from taskselect.evaluation.scenarios import NO_SHIFT, Scenario
from taskselect.method import calibrated, features, task_model
from taskselect.method.calibrated import Calibrated, best_weights
from taskselect.method.constants import MODEL
from taskselect.method.error_model import error_model
from taskselect.method.filters import Selection
from taskselect.method.history import PastChanges, past_changes
from taskselect.method.improvement import Change, Scoring, weighted_logits
from taskselect.method.task_model import TaskModel

SECTIONS = ("parts", "limits", "speed")
LENGTH, NOISE_DESCRIPTORS = 8, 20
STUDY = Path(__file__).parents[2] / "outputs/published/log"
STUDY_CHANGES = ("dnn_only", "transfer", "budget_5x", "library_swap")
STUDY_LENGTH, STUDY_PARTITIONS = 3, 50
STUDY_QUALITIES = {"study, validation AUC": "quality", "study, test AUC": "test_quality"}
SETUPS, REPEATS = 50, 3
MOST_SECONDS = {1_000: 30, 10_000: None}  # of `select`, by the number of development tasks


def _no_history(evidence):
    return PastChanges(np.empty((0, len(evidence.train.names))), np.empty(0), 0.0)


def _changes_alike(evidence):
    past = past_changes(evidence)
    return replace(past, weights=np.full(len(past.weights), 1 / len(past.weights)))


def _no_behaviour(view):
    return np.empty((len(view.names), 0))


def _equal_weights(_, rows):
    return np.full(len(rows), 1 / len(rows))


def _adding_to_one(model, rows):
    weights = best_weights(model, rows)
    return weights / weights.sum()


def _halfway_to_equal(model):
    return (model.kernel_weights + model.kernel_weights.mean()) / 2


def _every_task(weights: Callable[[TaskModel], np.ndarray]) -> AbstractContextManager:
    def select(_, evidence, *__):
        found = np.maximum(weights(TaskModel.of(evidence)), 0)
        return Selection(tuple(evidence.train.names), tuple(found.tolist()))

    return patch.object(Calibrated, "select", select)


AS_IT_IS, NO_BEHAVIOUR = "as it is", "without the baseline's features"
NO_HISTORY_RELEVANCE = "without relevance from history"
VARIANTS = {
    AS_IT_IS: patch.dict(vars(MODEL)),
    "without any history": patch.object(task_model, "past_changes", _no_history),
    "without history's covariance": patch.dict(vars(MODEL), kernel_worth=np.inf),
    "with past changes weighted alike": patch.object(task_model, "past_changes", _changes_alike),
    NO_HISTORY_RELEVANCE: patch.object(task_model, "_explained", lambda *_: 1.0),
    "without relevance from shift": patch.dict(vars(MODEL), shift_relevance=0.0),
    "without a scale per change": patch.dict(vars(MODEL), freedom_with_history=1e5),
    "with equal weights": patch.object(calibrated, "best_weights", _equal_weights),
    "with weights that add up to 1": patch.object(calibrated, "best_weights", _adding_to_one),
    "with a level variance of 2": patch.dict(vars(MODEL), level_variance=2.0),
    "with ideal weights halfway to equal": patch.object(
        TaskModel, "ideal_weights", property(_halfway_to_equal)
    ),
    "every task, with the ideal weights": _every_task(lambda model: model.ideal_weights),
    "every task, with equal weights": _every_task(
        lambda model: _equal_weights(model, model.smooth.own)
    ),
    # Last, since a case keeps the features that this one leaves.
    NO_BEHAVIOUR: patch.object(features, "_behaviour", _no_behaviour),
}


def parts(shared: Path, rng: np.random.Generator) -> None:
    """Each variant under shift, on the seven logs and on the reference study."""
    found = {name: _replay(*_shifted(shared, name), VARIANTS) for name in LOGS}
    for name, quality in STUDY_QUALITIES.items():
        found[name] = pd.DataFrame(
            row for case in _study(quality, rng) for row in _judge(case, STUDY_LENGTH, VARIANTS)
        )
    means = pd.concat(
        {name: rows.groupby("variant").mean(numeric_only=True) for name, rows in found.items()},
        axis=1,
    ).loc[list(VARIANTS)]
    table, coverage = (means.xs(column, axis=1, level=1) for column in ("loss", "coverage"))
    seven = {
        "seven logs: loss ratio": gmean((table / table.loc[AS_IT_IS])[list(LOGS)], axis=1),
        "seven logs: coverage": coverage[list(LOGS)].mean(axis=1),
    }
    _print("Under shift, excess loss", table.assign(**seven))


def limits(shared: Path, rng: np.random.Generator) -> None:
    """The budgets log under each kind of shift, and under all of them in harder conditions."""
    log, shifted = _shifted(shared, AUTOGLUON[1])
    noise = {f"noise_{n}": rng.random(len(log.tasks)) for n in range(NOISE_DESCRIPTORS)}
    noisy = log.replace(tasks=log.tasks.assign(**noise))
    plain = _replay(log, shifted, [AS_IT_IS])
    found = {
        "every shift": plain,
        **dict(list(plain.groupby("shift"))),
        "no features": _replay(log.replace(tasks=log.tasks[["task"]]), shifted, [NO_BEHAVIOUR]),
        "pairing=all": _replay(log, shifted, [AS_IT_IS], "all"),
        "descriptors of noise": _replay(noisy, shifted, [AS_IT_IS]),
        f"those, {NO_HISTORY_RELEVANCE}": _replay(noisy, shifted, [NO_HISTORY_RELEVANCE]),
    }
    means = {name: rows.mean(numeric_only=True) for name, rows in found.items()}
    _print(f"{AUTOGLUON[1]}, under shift", pd.DataFrame(means).T)


def _shifted(shared: Path, name: str) -> tuple[Log, list[Scenario]]:
    log, scenarios = read_published(shared, name)
    return log, [one for one in scenarios if one.shift != NO_SHIFT]


def _replay(
    log: Log, scenarios: Sequence[Scenario], variants: Iterable[str], pairing: str | None = None
) -> pd.DataFrame:
    engine = Engine(log, Scoring.for_log(log, pairing), segments=True)
    return pd.DataFrame(
        row | {"shift": scenario.shift}
        for scenario in scenarios
        for case in cases_of(engine, scenario)
        for row in _judge(case, LENGTH, variants)
    )


def _study(quality: str, rng: np.random.Generator) -> Iterator[Case]:
    """The sweep's partitions under shift, at its largest holdout size."""
    log = read_log(STUDY, trials=False)
    engine = Engine(log, Scoring.for_log(log, quality=quality))
    (layout,), _ = lay_out(log.tasks, Sizes(["shift"]))
    drawn = layout.draw(STUDY_PARTITIONS, (layout.train_size, layout.holdout_sizes[-1]), rng)
    for row in range(len(drawn)):
        for setup in STUDY_CHANGES:
            yield Case(engine, drawn[row : row + 1], [Change("baseline", setup)], log.setups, {})


def _judge(case: Case, length: int, variants: Iterable[str]) -> Iterator[dict]:
    """A row for each variant and change, if the plan has a pairing."""
    engine, evidence = case.engine, case.evidence
    logits, pairings = engine.logits(case.changes), engine.pairings(case.changes)
    truths = mean_over(logits, case.partition.holdout, engine.weights).ravel()
    for variant in variants:
        evidence.fitted.pop(TaskModel, None)
        if variant == NO_BEHAVIOUR:
            evidence.fitted.pop(features.Features, None)
        with VARIANTS[variant]:
            selection = Calibrated().select(evidence, length, np.random.default_rng(0))
            errors = error_model(evidence, selection)
        rows = [engine.names.get_loc(task) for task in selection.tasks]
        losses = excess_loss(weighted_logits(np.array([selection.weights]), logits[rows]), truths)
        for change in np.flatnonzero(pairings[rows].any(axis=0)):
            seen = logits[rows, change], pairings[rows, change]
            low, high = errors.estimate(selection, *seen, engine.scoring.pairing).interval
            yield {
                "variant": variant,
                "loss": losses[0, change],
                "coverage": low <= expit(truths[change]) <= high,
                "decided": low > 0.5 or high < 0.5,
            }


def speed(rng: np.random.Generator) -> Iterator[Target]:
    """The whole `select` command, at a length and within a tenth of the time."""
    for count, most in MOST_SECONDS.items():
        development = tasks("dev", count, 4.0, rng)
        history = runs(development["task"], SETUPS, REPEATS, rng)
        hours = history.loc[history["setup"] == "v0", "seconds"].sum() / 3600 / 10
        with TemporaryDirectory() as scratch:
            log, production, plan = (Path(scratch, name) for name in ("log", "prod", "plan.json"))
            write_log(Log(development, history), log)
            write_log(Log(tasks("prod", count // 10, 5.0, rng)), production)
            select = ["select", f"log={log}", f"production={production}", "baseline=v0"]
            for size in (f"length={LENGTH}", f"hours={hours:.0f}"):
                name = f"select {size} from {count:,} tasks with {SETUPS} setups"
                used = measure("-m", "taskselect", *select, size, f"out={plan}")
                yield Target(f"{name}: seconds", used.seconds, at_most=most)
                yield Target(f"{name}: CPU seconds", used.cpu_seconds)
                yield Target(f"{name}: peak GB", used.gigabytes)


def _print(title: str, table: pd.DataFrame) -> None:
    print(f"{title}:\n\n{tabulate(table, 'keys', 'github', floatfmt='.4f')}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if "parts" in options.only:
        parts(options.shared, np.random.default_rng(options.seed))
    if "limits" in options.only:
        limits(options.shared, np.random.default_rng(options.seed))
    if "speed" in options.only:
        conclude(list(speed(np.random.default_rng(options.seed))))


if __name__ == "__main__":
    main()
