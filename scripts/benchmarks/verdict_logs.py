"""The error reduction and the guards, on published logs with their scenarios, at length 8."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.targets import Target, conclude

from taskselect import Log, read_log
from taskselect.decision import Plan, Planner, Policy, decide, judge
from taskselect.decision.comparison import compare_tasks
from taskselect.decision.estimates import on_production
from taskselect.decision.guards import Findings, breaches
from taskselect.evaluation.scenarios import NO_SHIFT, Scenario, read_scenarios
from taskselect.method.calibrated import Calibrated
from taskselect.method.error_reduction import task_metrics
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.improvement import Change, Scoring, improvement_probability
from taskselect.method.segments import find_segments, segment_traits

ONE_SYSTEM = ["autogluon-ablation", "autogluon-budgets", "tabm"]
LOGS = [*ONE_SYSTEM, "pmlb-regression", "tabarena-lite", "tabzilla", "fev-bench"]
LENGTH = 8
CLEARLY_GOOD = 0.65
RANDOM_DRAWS = 200
# How many may ship. Ten times an error that the change had cut by 90% is no harm at all.
HARMS = {"chance": 0, "ten times the baseline's error": 0, "ten times its own error": None}


class Replay:
    """Plans and verdicts on one log, by the code of `select` and `verdict`."""

    def __init__(self, log: Log, rng: np.random.Generator) -> None:
        self.log, self.rng, self.scoring = log, rng, Scoring.for_log(log)
        self.metrics, self.traits = task_metrics(log, self.scoring), segment_traits(log)
        self.table = cache(self._table)

    def rows(self, scenario: Scenario) -> Iterator[dict]:
        production = self.traits.index.isin(scenario.production)
        train, holdout = self.traits[~production], self.traits[production]
        segments = find_segments(train, holdout, self.log.weights[production])
        baselines = list(dict.fromkeys(change.baseline for change in scenario.changes))
        for baseline in baselines:
            view, runs = TaskView.of(self.log, baseline), self.log.runs
            history = runs[runs["setup"].isin(scenario.history) & runs["task"].isin(train.index)]
            sides = view.only(train.index), view.only(holdout.index)
            evidence = Evidence(*sides, history, self.scoring, segments=segments)
            planner = Planner(evidence, self.metrics["best"].to_numpy()[~production], baseline)
            plan = planner.select(Calibrated(), LENGTH)
            every_task = planner.reductions.for_rows(np.arange(len(train)))
            changes = [change for change in scenario.changes if change.baseline == baseline]
            for change in changes:
                row = self._judged(change, plan, production)
                reductions = self.table(change)["error_reduction"].to_numpy()
                _, low, high = every_task.error_reduction(reductions[~production])
                row["covered_from_all"] = low <= np.nanmean(reductions[production]) <= high
                if change == changes[0] and baseline in baselines[:3]:
                    row["no_op_ships"] = self._no_op_ships(change, plan)
                yield {"shifted": scenario.shift != NO_SHIFT, **row}

    def _judged(self, change: Change, plan: Plan, production: np.ndarray) -> dict:
        table = self.table(change)
        reductions, found = table["error_reduction"].to_numpy(), self._findings(change, plan, table)
        truth, estimate = np.nanmean(reductions[production]), found.means.error_reduction
        drawn = self.rng.permuted(np.tile(reductions[~production], (RANDOM_DRAWS, 1)), axis=1)
        time, times = found.means.time_ratio, table["time_ratio"][production]
        row = {
            "covered": estimate.low <= truth <= estimate.high,
            "miss": abs(estimate.value - truth),
            "random_miss": np.abs(np.nanmean(drawn[:, :LENGTH], axis=1) - truth).mean(),
            "time_covered": time.low <= np.exp(np.log(times[times > 0]).mean()) <= time.high,
        }
        ends = found.means.segments["error_reduction_interval"]
        row["segments_covered"] = [
            low <= table["error_reduction"][list(segment.production)].mean() <= high
            for segment, (low, high) in zip(plan.segments, ends, strict=True)
        ]
        p_improve = improvement_probability(table["logit"][production].dropna())
        if p_improve > CLEARLY_GOOD and truth > 0 and found.means.p_improve.low > 0.5:
            rules = [rule for rule, _ in breaches(found, Policy(allow_failures=True))]
            row |= {"blocked": bool(rules), "rules": rules}
            row |= self._harmed(change, plan) if not rules else {}
        return row

    def _harmed(self, change: Change, plan: Plan) -> dict:
        """Each planned task in turn is harmed. How many were, and which of those ship."""
        counts = {}
        for harm in HARMS:
            table, spoilt = self.table(change), self.table(change, harm).loc[plan.task_names]
            # A harm that leaves the task no worse than under the baseline is none.
            spoilt = spoilt[spoilt["error_reduction"] < 0]
            if harm == "chance":
                spoilt = spoilt[self.metrics["chance"][spoilt.index].notna()]
            shipped = []
            for task in spoilt.index[spoilt["severe_harm"].isna()]:
                found = self._findings(
                    change, plan, pd.concat([table.drop(task), spoilt.loc[[task]]])
                )
                blocked = bool(breaches(found, Policy(allow_failures=True)))
                if decide(found.means.p_improve[1:], blocked) == "ship":
                    shipped.append(
                        (task, *spoilt.loc[task, ["baseline_quality", "modified_quality"]])
                    )
            counts |= {harm: len(spoilt), f"{harm} ships": shipped}
        return counts

    def _no_op_ships(self, change: Change, plan: Plan) -> bool:
        """The two setups' names are swapped at random in each repeat of each task."""
        runs = self.log.runs
        runs = runs[runs["setup"].isin(change) & runs["task"].isin(plan.task_names)]
        slot = runs.groupby(["task", "repeat"]).ngroup()
        swapped = (self.rng.random(len(runs)) < 0.5)[slot]
        setups = np.where((runs["setup"] == change.baseline) ^ swapped, *change)
        log = Log(self.log.tasks, runs.assign(setup=setups), info=self.log.info)
        return judge(log, change, Policy(), plan).decision == "ship"

    def _findings(self, change: Change, plan: Plan, table: pd.DataFrame) -> Findings:
        planned = table.loc[plan.task_names]
        means = on_production(planned, plan, self.scoring.pairing)
        return Findings(change, self.scoring, plan, planned, planned.index, means)

    def _table(self, change: Change, harm: str | None = None) -> pd.DataFrame:
        log = self.log
        if harm:
            old, new = (log.runs[log.runs["setup"] == setup] for setup in change)
            source = old if harm == "ten times the baseline's error" else new
            best, chance = self.metrics.loc[source["task"], ["best", "chance"]].to_numpy().T
            tenfold = best - 10 * (best - source["quality"])
            tenfold = tenfold.mask((chance > 0) & (tenfold < 0), 0.0)  # a rate ends at 0
            quality = (
                np.where(np.isnan(chance), source["quality"], chance)
                if harm == "chance"
                else tenfold
            )
            spoilt = source.assign(setup=change.modified, quality=quality)
            log = Log(log.tasks, pd.concat([old, spoilt]), info=log.info)
        table = compare_tasks(log, change, self.scoring, self.metrics, Policy())
        return table.reindex(self.traits.index)


def targets(rows: pd.DataFrame) -> Iterator[Target]:
    ratios = {}
    for name, own in rows.groupby("log", sort=False):
        shifted = own[own["shifted"]]
        ratios[name] = shifted["miss"].mean() / shifted["random_miss"].mean()
        yield Target(f"{name}: coverage", own["covered"].mean(), 0.85, 0.97)
        yield Target(f"{name}: coverage under shift", shifted["covered"].mean())
        for shift, part in own.groupby("shifted"):
            label = f"{name}: coverage from every task, {'under' if shift else 'without'} shift"
            yield Target(label, part["covered_from_all"].mean())
        yield Target(f"{name}: miss under shift / random", ratios[name])
        yield Target(f"{name}: segments' coverage", own["segments_covered"].explode().mean())
        yield Target(f"{name}: time ratio's coverage", own["time_covered"].mean())
        yield Target(f"{name}: good changes blocked", own["blocked"].mean())
        yield Target(f"{name}: no-ops shipped", own["no_op_ships"].mean())
    yield Target("miss under shift / random", np.mean(list(ratios.values())), at_most=0.7)
    good = rows[rows["log"].isin(ONE_SYSTEM)].dropna(subset="blocked")
    label = f"of {len(good)} good changes of one system"
    yield Target(f"blocked, {label}", good["blocked"].mean(), at_most=0.05)
    for rule, count in good["rules"].explode().value_counts().items():
        yield Target(f"blocked by {rule}, {label}", count / len(good))
    no_ops = rows["no_op_ships"].dropna()
    yield Target(f"shipped, of {len(no_ops)} no-ops", no_ops.mean(), at_most=0.05)
    for harm, limit in HARMS.items():
        label = f"shipped, of {rows[harm].sum():.0f} with a task at {harm}"
        yield Target(label, rows[f"{harm} ships"].str.len().sum(), at_most=limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--logs", nargs="+", default=LOGS)
    parser.add_argument("--every", type=int, default=1, help="take only every nth scenario")
    parser.add_argument("--details", type=Path, help="a JSON file for a row of each change")
    options = parser.parse_args()
    rows = []
    for name in options.logs:
        folder = options.shared / "logs" / name
        replay = Replay(read_log(folder, trials=False), np.random.default_rng(0))
        scenarios = read_scenarios(folder / "scenarios.json", replay.log)[:: options.every]
        rows += [{"log": name, **row} for scenario in scenarios for row in replay.rows(scenario)]
    if options.details:
        pd.DataFrame(rows).to_json(options.details, orient="records")
    if not any("blocked" in row for row in rows):
        parser.error("these scenarios have no good change to guard; give a smaller --every")
    conclude(list(targets(pd.DataFrame(rows))))


if __name__ == "__main__":
    main()
