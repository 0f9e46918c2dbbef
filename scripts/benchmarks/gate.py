"""The gate against its targets, on the seven published logs with their scenarios.

The constants were chosen on the logs of CHOSEN_ON. `designs` takes about 5 CPU minutes, and each
other section up to 2.
"""

import argparse
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from benchmarks.targets import Target, conclude
from scipy.special import expit
from tabulate import tabulate

from taskselect import Gate, Log, read_log
from taskselect.decision.gate import Result, Results
from taskselect.evaluation.backtest import BacktestDesign, cases_of
from taskselect.evaluation.engine import Engine, excess_loss, mean_over
from taskselect.evaluation.gate_replay import (
    GATE_NAME,
    PLAN,
    WHOLE,
    GateCase,
    SetupResults,
    matched_race,
    replay_designs,
)
from taskselect.evaluation.replay import Case
from taskselect.evaluation.scenarios import NO_SHIFT, Scenario, read_scenarios
from taskselect.method.calibrated import Calibrated
from taskselect.method.error_model import error_model
from taskselect.method.improvement import Change, Scoring, weighted_logits
from taskselect.report.backtest.designs import save_designs_figure

REPEATED = ("autogluon-ablation", "autogluon-budgets", "tabm", "pmlb-regression")
SINGLE = ("tabarena-lite", "tabzilla", "fev-bench")
CHOSEN_ON = ("autogluon-ablation", "tabm", "tabzilla")
ONE_SYSTEM = REPEATED[:3]
SECTIONS = ("designs", "nothing", "outcomes", "guards", "speed")
LENGTH, FLIPS = 8, 5
SAMPLED = 6  # `nothing` and `guards` take every sixth scenario
MEASURES = ["runs", "seconds", "cost_share", "decided", "wrong", "coverage"]

Published = dict[str, tuple[Log, list[Scenario]]]


def designs(logs: Published, figure: Path | None) -> Iterator[Target]:
    tables = {}
    for name, (log, scenarios) in logs.items():
        lengths = (2, 4, LENGTH, 16) if figure and name in REPEATED else (LENGTH,)
        tables[name] = replay_designs(log, scenarios, BacktestDesign(Scoring.for_log(log), lengths))
        show(name, _compared(tables[name]))
    rows = pd.concat({name: _compared(table) for name, table in tables.items()})
    if figure:
        _draw([tables[name] for name in REPEATED], figure)
    gate, plan, race, unshifted = (
        rows.xs(n, level=1) for n in (GATE_NAME, PLAN, "race", "no shift")
    )
    four, three = list(REPEATED), list(SINGLE)
    yield Target("with repeats: runs", gate["runs"][four].mean(), at_most=22)
    ratio = (gate["seconds"] / plan["seconds"])[four].mean()
    yield Target("with repeats: seconds / the plan's", ratio, at_most=0.22)
    yield Target("with repeats: decided", gate["decided"][four].mean(), at_least=0.62)
    ahead = (gate["decided"] > race["decided"]) & (gate["runs"] < race["runs"])
    yield Target("with repeats: logs on which it beats the race", ahead[four].sum(), at_least=3)
    yield Target("one run a task: decided", gate["decided"][three].mean(), at_least=0.45)
    yield Target("one run a task: runs", gate["runs"][three].mean(), at_most=30)
    for side, found in [("shift", gate), ("no shift", unshifted)]:
        yield Target(f"{side}: wrong, over the logs", found["wrong"].mean(), at_most=0.02)
        yield Target(f"{side}: wrong, on the worst log", found["wrong"].max(), at_most=0.03)
        yield Target(f"{side}: coverage, on the worst log", found["coverage"].min(), at_least=0.85)


def _compared(table: pd.DataFrame) -> pd.DataFrame:
    """Under shift, but for the last row, which is the gate's."""
    shifted, other = table[table["shifted"]], table[~table["shifted"]]
    rows = {
        GATE_NAME: shifted[shifted["design"] == GATE_NAME].iloc[0],
        PLAN: shifted[shifted["length"].isin([LENGTH])].iloc[0],
        WHOLE: shifted[shifted["design"] == WHOLE].iloc[0],
        "race": matched_race(shifted),
        "no shift": other[other["design"] == GATE_NAME].iloc[0],
    }
    return pd.DataFrame(rows).T[MEASURES].astype(float)


def _draw(tables: Sequence[pd.DataFrame], path: Path) -> None:
    labels = ["design", "length", "level", "shifted"]
    means = pd.concat(tables).groupby(labels, sort=False, dropna=False).mean().reset_index()
    with TemporaryDirectory() as folder:
        shutil.copy(save_designs_figure(means[means["shifted"]], Path(folder)), path)


def nothing(logs: Published, rng: np.random.Generator) -> Iterator[Target]:
    """How often a change that does nothing ships, by the interval alone."""
    ships = {
        name: np.mean(list(_flipped(log, scenarios, rng) if matched else _twins(log, scenarios)))
        for name, (log, scenarios) in logs.items()
        for matched in [Scoring.for_log(log).pairing == "matched"]
    }
    show("A change that does nothing", pd.DataFrame({"ships": ships}))
    yield Target(
        "a change that does nothing ships, on the worst log", max(ships.values()), at_most=0.05
    )


def _flipped(log: Log, scenarios: list[Scenario], rng: np.random.Generator) -> Iterator[bool]:
    """A real change's paired differences, each with a random sign: noise as large as any change."""
    results = SetupResults(Engine(log, Scoring.for_log(log)))
    for case in _cases(log, scenarios[::SAMPLED]):
        replay = GateCase(case)
        for old, new in case.changes:
            real = results.of(Change(old, new))
            gains = {
                run: (before.quality, after.quality - before.quality)
                for run, after in real.items()
                if run[1] == new and (before := real.get((run[0], old, run[2])))
            }
            for signs in rng.choice([-1, 1], (FLIPS, len(gains))).tolist():
                flipped = {
                    run: Result(level + sign * (gain if abs(gain) < np.inf else 0), np.nan)
                    for sign, (run, (level, gain)) in zip(signs, gains.items(), strict=True)
                }
                yield replay.sequence(new, Results(real | flipped)).standings[new].low > 0


def _twins(log: Log, scenarios: list[Scenario]) -> Iterator[bool]:
    """Where repeats are not paired, a setup's later repeats play a change from its earlier ones."""
    runs = log.runs
    later = runs["repeat"].rank(method="dense") > runs["repeat"].nunique() / 2
    split = log.replace(runs=runs.assign(setup=runs["setup"].mask(later, runs["setup"] + " again")))
    split = split.replace(
        runs=split.runs.assign(repeat=split.runs.groupby(["task", "setup"]).cumcount())
    )
    changes = tuple(Change(setup, f"{setup} again") for setup in log.setups)
    results = SetupResults(Engine(split, Scoring.for_log(split)))
    for case in _cases(
        split, [replace(scenario, changes=changes) for scenario in scenarios[::SAMPLED]]
    ):
        (change,) = case.changes
        sequence = GateCase(case).sequence(change.modified, results.of(change))
        yield sequence.standings[change.modified].low > 0


def outcomes(logs: Published) -> Iterator[Target]:
    """The calibrated filter, given production's outcome for each pair of the earlier setups."""
    rows = {}
    for name, (log, scenarios) in logs.items():
        shifted = [one for one in scenarios if one.shift != NO_SHIFT]
        found = np.hstack([_with_and_without(case) for case in _cases(log, shifted)])
        (loss, covered), (learnt, still) = found.mean(axis=1)
        rows[name] = {"loss without": loss, "with": learnt, "ratio": learnt / loss}
        rows[name] |= {"coverage without": covered, "coverage with": still}
    table = pd.DataFrame(rows).T
    show(f"Production's outcomes, at length {LENGTH} under shift", table)
    yield Target("loss with outcomes / without", table["ratio"].mean(), at_most=0.72)


def _with_and_without(case: Case) -> np.ndarray:
    """The loss and the coverage of each change, shaped (2, changes, 2)."""
    engine, holdout = case.engine, case.partition.holdout
    past = [Change(*pair) for pair in combinations(sorted({*case.history, case.changes[0][0]}), 2)]
    known = pd.DataFrame(past).assign(
        p_improve=expit(mean_over(engine.logits(past), holdout).ravel())
    )
    blind = case.evidence
    logits, pairings = engine.logits(case.changes), engine.pairings(case.changes)
    truth, found = mean_over(logits, holdout).ravel(), []
    for evidence in (blind, replace(blind, outcomes=known.round(3))):
        selection = Calibrated().select(evidence, LENGTH, np.random.default_rng(0))
        rows, errors = engine.names.get_indexer(selection.tasks), error_model(evidence, selection)
        estimates = weighted_logits(np.array([selection.weights]), logits[rows])[0]
        low, high = np.transpose(
            [
                errors.estimate(selection, *one, engine.scoring.pairing).interval
                for one in zip(logits[rows].T, pairings[rows].T, strict=True)
            ]
        )
        found.append(
            [excess_loss(estimates, truth), (low <= expit(truth)) & (expit(truth) <= high)]
        )
    return np.swapaxes(found, 1, 2)


def guards(logs: Published) -> Iterator[Target]:
    """Whole gates, through ask and tell, on the clearly good changes of some scenarios."""
    rows = {}
    for name in ONE_SYSTEM:
        log, scenarios = logs[name]
        found = pd.DataFrame(
            [row for case in _cases(log, scenarios[::SAMPLED]) for row in _gated(case)]
        )
        rows[name] = {"changes": len(found), **found.mean()}
    show("Clearly good changes that the interval ships", pd.DataFrame(rows).T)
    worst = max(row["blocked"] for row in rows.values())
    yield Target("of those, blocked by a guard, failures aside, on the worst log", worst)


def _gated(case: Case) -> Iterator[dict[str, bool]]:
    engine, evidence, tasks = case.engine, case.evidence, case.engine.log.tasks
    ours = tasks["task"].isin(evidence.train.names)
    log, production = (
        Log(tasks[ours], evidence.history, info=engine.log.info),
        Log(tasks[~ours], evidence.holdout.baseline_runs),
    )
    for change in case.changes:
        reduction = mean_over(engine.reductions([change]), case.partition.holdout).item()
        if (
            expit(mean_over(engine.logits([change]), case.partition.holdout).item()) <= 0.65
            or reduction <= 0
        ):
            continue
        runs = (
            engine.log.runs[engine.log.runs["setup"].isin(change)]
            .set_index(["task", "setup", "repeat"])["quality"]
            .to_dict()
        )
        gate = Gate(
            log, production, *change, pairing=engine.scoring.pairing, allow_unlike_production=True
        )
        while asked := gate.ask():
            for run in asked:
                gate.tell(run, runs.get(run))
        if (verdict := gate.verdict()).interval[0] > 0.5:
            rules, (low, high) = set(verdict.failed_rules), verdict.error_reduction_interval
            yield {
                "blocked": bool(rules - {"new_failures"}),
                **{
                    rule: rule in rules
                    for rule in ("severe_harm", "hurt_segment", "max_error_increase")
                },
                "reduction covered": low <= reduction <= high,
            }


def speed(rng: np.random.Generator, tasks: int = 1000, setups: int = 50) -> Iterator[Target]:
    """A change that does nothing, so that the gate looks several times."""
    names = [f"task-{n}" for n in range(tasks + 100)]
    described = (
        pd.DataFrame(rng.lognormal(8, 2, (len(names), 8))).add_prefix("x").assign(task=names)
    )
    runs = pd.MultiIndex.from_product(
        [names[:tasks], [f"v{n}" for n in range(setups)], range(3)],
        names=["task", "setup", "repeat"],
    ).to_frame(index=False)
    runs = runs.assign(
        quality=rng.normal(0.8, 0.01, len(runs)), seconds=rng.lognormal(5, 1, len(runs))
    )
    log, start, took = Log(described[:tasks], runs), time.process_time(), []
    gate = Gate(log, described[tasks:], "v0", "new")
    while True:
        asked = gate.ask(1)
        took.append(time.process_time() - start)
        if not asked:
            break
        gate.tell(asked[0], rng.normal(0.8, 0.01), 100.0)
        start = time.process_time()
    yield Target("CPU seconds to make a gate and ask once", took[0])
    yield Target(
        f"CPU seconds of the slowest of {len(took) - 1} later asks", max(took[1:]), at_most=0.2
    )


def _cases(log: Log, scenarios: Sequence[Scenario]) -> Iterator[Case]:
    engine = Engine(log, Scoring.for_log(log), segments=True)
    return (case for scenario in scenarios for case in cases_of(engine, scenario))


def show(title: str, table: pd.DataFrame) -> None:
    print(f"{title}:\n\n{tabulate(table, 'keys', 'github', floatfmt='.4g')}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--figure", type=Path, help="where to save the picture, as docs/gate.png")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logs: Published = {}
    for name in (*REPEATED, *SINGLE):
        log = read_log(folder := options.shared / "logs" / name, trials=False)
        logs[name] = log, read_scenarios(folder / "scenarios.json", log)
    sections = {
        "designs": designs(logs, options.figure),
        "nothing": nothing(logs, np.random.default_rng(options.seed)),
        "outcomes": outcomes(logs),
        "guards": guards(logs),
        "speed": speed(np.random.default_rng(options.seed)),
    }
    conclude([target for name in options.only for target in sections[name]])


if __name__ == "__main__":
    main()
