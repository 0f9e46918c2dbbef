"""The calibrated filter and the gate beside the paper's filters, on the seven published logs.

Each of them judges the same changes in the same scenarios, by its interval alone.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from benchmarks.published_logs import AUTOGLUON, LOGS, read_published
from benchmarks.targets import Target, conclude
from tabulate import tabulate

from taskselect import Log
from taskselect.evaluation.backtest import BacktestDesign, cases_of, run_backtest
from taskselect.evaluation.engine import Engine, excess_loss
from taskselect.evaluation.gate_replay import GateCase, SetupResults
from taskselect.evaluation.scenarios import NO_SHIFT, Scenario
from taskselect.method.builtin import builtin_filters
from taskselect.method.improvement import Scoring
from taskselect.method.intervals import BOUNDS, Mean, student_mean

OURS = ("calibrated", "gate")
PAPERS = ("random", "n_rows", "n_features", "descriptors", "performance", "oracle", "all")
TRIALS_SETUPS = {"autogluon-ablation": "lightgbm_search"}  # no other log has trials
LENGTH, RESAMPLES = 8, 10_000
SIDES = {True: "Under shift", False: "Without shift"}
CHANGE = ["scenario", "shifted", "baseline", "modified"]
RATES = ["cost_share", "decided", "wrong", "coverage"]


def verdicts(shared: Path, name: str, kept: Path) -> pd.DataFrame:
    """A row for each change and method. A log whose rows are in `kept` is not replayed."""
    if not (path := kept / f"{name}.parquet").exists():
        log, scenarios = read_published(shared, name, trials=name in TRIALS_SETUPS)
        filters = _filter_verdicts(log, scenarios, TRIALS_SETUPS.get(name))
        table = pd.concat([filters, pd.DataFrame(_gate_verdicts(log, scenarios))])
        table = table.astype(dict.fromkeys(RATES, float))
        table.to_parquet(unfinished := path.with_suffix(".part"), index=False)
        unfinished.replace(path)
    return pd.read_parquet(path).assign(log=name)


def _filter_verdicts(log: Log, scenarios: Sequence[Scenario], trials: str | None) -> pd.DataFrame:
    design = BacktestDesign(Scoring.for_log(log), [LENGTH], trials_setup=trials)
    table = run_backtest(log, builtin_filters(*PAPERS, "calibrated"), scenarios, design).verdicts
    return table.rename(columns={"filter": "method"})[[*CHANGE, "method", "excess_loss", *RATES]]


def _gate_verdicts(log: Log, scenarios: Sequence[Scenario]) -> Iterator[dict]:
    engine = Engine(log, Scoring.for_log(log), segments=True)
    results = SetupResults(engine)
    for number, scenario in enumerate(scenarios):
        for case in cases_of(engine, scenario):
            replay = GateCase(case)
            for change in case.changes:
                sequence = replay.sequence(change.modified, results.of(change))
                estimate = sequence.standings[change.modified].posterior.mean
                gate = replay.gate(change, sequence)
                whole = replay.fixed(change, results.counts[change.modified], None)
                yield {
                    **dict(zip(CHANGE, (number, scenario.shift != NO_SHIFT, *change), strict=True)),
                    "method": "gate",
                    "excess_loss": float(excess_loss(estimate, replay.truth(change))),
                    "cost_share": gate.seconds / whole.seconds,
                    **{rate: getattr(gate, rate) for rate in RATES[1:]},
                }


def loss_ratios(rows: pd.DataFrame, ours: str, rng: np.random.Generator) -> dict[str, Mean]:
    """On one log, the mean loss of `ours` over each rival's, on the changes that both judged.

    The interval resamples whole scenarios. They share the log's tasks and setups, so it holds for
    those alone: `pooled` speaks for other logs.
    """
    losses, ratios = rows.pivot_table("excess_loss", CHANGE, "method"), {}
    for rival in losses.columns.intersection(PAPERS):
        sums = losses[[ours, rival]].dropna().groupby("scenario").sum().to_numpy()
        resampled = rng.choice(sums, (RESAMPLES, len(sums))).sum(axis=1)
        ends = np.quantile(np.divide(*resampled.T), BOUNDS)
        ratios[rival] = Mean(np.divide(*sums.sum(axis=0)), *ends)
    return ratios


def pooled(ratios: dict[str, Mean]) -> Mean:
    """The geometric mean over logs, with Student's interval. AutoGluon's two count as one."""
    logs = pd.Series({name: np.log(ratio.value) for name, ratio in ratios.items()})
    sources = logs.groupby(lambda name: AUTOGLUON[0] if name in AUTOGLUON else name).mean()
    return student_mean(sources).exp()


def report(rows: pd.DataFrame, side: str, rng: np.random.Generator) -> Iterator[Target]:
    """Print the tables of the scenarios with shift, or of those without."""
    means = rows.groupby(["method", "log"])[["excess_loss", *RATES]].mean()
    losses = means["excess_loss"].unstack().reindex(index=[*PAPERS, *OURS], columns=LOGS)
    _print(f"{side}, excess loss", losses.map("{:.4f}".format, na_action="ignore"))
    rates = means[RATES].groupby("method").mean().assign(logs=means.groupby("method").size())
    rates[RATES] = rates[RATES].map("{:.1%}".format)
    _print(f"{side}, means over the logs", rates.loc[losses.index])
    for ours in OURS:
        by_log = {name: loss_ratios(rows[rows["log"] == name], ours, rng) for name in LOGS}
        table = pd.DataFrame(by_log, index=PAPERS)
        table["pooled"] = [pooled(row.dropna().to_dict()) for _, row in table.iterrows()]
        _print(f"{side}, the loss of {ours} over each filter's", table.map(_text, "ignore"))
        for rival in ("random", "n_rows", "n_features", "descriptors"):
            high = table.loc[rival, "pooled"].high
            yield Target(f"{side}: {ours} / {rival}, pooled, upper end", high, at_most=1)
        own = means.loc[ours]
        yield Target(f"{side}: {ours}, wrong", own["wrong"].mean(), at_most=0.02)
        yield Target(f"{side}: {ours}, coverage", own["coverage"].mean(), at_least=0.87)


def _text(ratio: Mean) -> str:
    ends = f" ({ratio.low:.2f} to {ratio.high:.2f})" if np.isfinite(ratio.low) else ""
    return f"{ratio.value:.2f}{ends}"


def _print(title: str, table: pd.DataFrame) -> None:
    text = tabulate(table.fillna(""), "keys", "github", disable_numparse=True)
    print(f"{title}:\n\n{text}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument(
        "--resume",
        type=Path,
        help="a folder that keeps each finished log's verdicts; empty it when the code changes",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the resamples")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (kept := options.resume or Path(scratch)).mkdir(parents=True, exist_ok=True)
        rows = pd.concat([verdicts(options.shared, name, kept) for name in LOGS])
    rng, targets = np.random.default_rng(options.seed), []
    for shifted, side in SIDES.items():
        targets += report(rows[rows["shifted"] == shifted], side, rng)
    conclude(targets)


if __name__ == "__main__":
    main()
