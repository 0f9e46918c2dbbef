"""The page's findings and tables, as text ready to show."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from taskselect.evaluation import claims as rules
from taskselect.evaluation.claims import verdicts
from taskselect.evaluation.overview import gains_over_random, improvement_by_change
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log, TaskInfo
from taskselect.logs.schema import SLOT_COLUMNS
from taskselect.report.html import Table
from taskselect.report.study.labels import KINDS

WORDS = {
    rules.SUPPORTED: "supported",
    rules.CONTRADICTED: "contradicted",
    rules.UNDECIDED: "undecided",
    rules.UNTESTABLE: "cannot be tested",
}


@dataclass(frozen=True)
class Result:
    outcome: str
    value: str
    interval: str


@dataclass(frozen=True)
class PartRow:
    name: str
    effect: str
    rule: str
    results: list[Result]  # one per quality; none if it cannot be tested
    reason: str


@dataclass(frozen=True)
class ClaimRow:
    number: int
    words: str
    verdicts: list[str]  # one per quality
    parts: list[PartRow]


@dataclass(frozen=True)
class Findings:
    qualities: list[str]
    tallies: list[str]
    claims: list[ClaimRow]

    @classmethod
    def of(cls, claims: pd.DataFrame) -> "Findings":
        table = verdicts(claims)
        rows = [
            ClaimRow(number, rules.CLAIMS[number], row, _parts(claims[claims["claim"] == number]))
            for number, *row in table.itertuples()
        ]
        qualities = ["Validation", "Test"] if table.shape[1] > 1 else ["Verdict"]
        return cls(qualities, [_tally(table[quality]) for quality in table], rows)


def _tally(column: pd.Series) -> str:
    counts = Counter(column)
    return ", ".join(f"{counts[name]} {words}" for name, words in WORDS.items() if counts[name])


def _parts(of_claim: pd.DataFrame) -> list[PartRow]:
    parts = []
    for name, rows in of_claim.groupby("part"):
        part, reason = rules.PARTS[str(name)], next(iter(rows["reason"].dropna()), "")
        results = [
            Result(row.outcome, f"{row.value:z.3f}", f"{row.low:z.3f} to {row.high:z.3f}")
            for row in rows[rows["outcome"] != rules.UNTESTABLE].itertuples()
        ]
        parts.append(PartRow(str(name), part.effect, str(part.rule), results, reason))
    return parts


def changes_table(sweep: Sweep) -> Table:
    columns = {
        "baseline": ("Baseline", ""),
        "modified": ("Modified", ""),
        "p_improve": ("Improvement probability", ".2f"),
        "better": ("Tasks better", "d"),
        "worse": ("Tasks worse", "d"),
        "tasks": ("Tasks", "d"),
        "fewest_pairings": ("Fewest pairings", ",d"),
        "most_pairings": ("Most pairings", ",d"),
    }
    return Table.of(improvement_by_change(sweep), columns)


def gains_table(sweep: Sweep) -> Table:
    columns = {
        "partition": ("Partitions", ""),
        "train_size": ("Train tasks", "d"),
        "holdout_size": ("Holdout tasks", "d"),
        "filter": ("Filter", ""),
        "gain": ("Gain", "+.4f"),
        "gain_error": ("Standard error", ".4f"),
        "p_permuted": ("p, permuted", ".3f"),
        "p_resampled": ("p, resampled", ".3f"),
        "p_paired": ("p, paired", ".3f"),
        "partitions": ("Drawn", ",d"),
    }
    return Table.of(gains_over_random(sweep).replace({"partition": KINDS}), columns)


def tasks_table(log: Log, surrogates: pd.DataFrame) -> Table:
    info = [log.info.tasks.get(task, TaskInfo()) for task in log.task_names]
    tasks = log.tasks.assign(
        source_rows=[one.source_rows for one in info],
        origin=[one.origin for one in info],
        credit=[one.credit for one in info],
    )
    if not surrogates.empty:
        tasks["correlation"] = tasks["task"].map(surrogates.groupby("task")["correlation"].mean())
    columns = {
        "task": ("Task", ""),
        "group": ("Group", ""),
        "n_rows": ("Rows", ",.0f"),
        "source_rows": ("Source's rows", ",.0f"),
        "n_features": ("Features", ",.0f"),
        "correlation": ("Surrogate", ".2f"),
        "origin": ("Origin", ""),
        "credit": ("Credit", ""),
    }
    return Table.of(tasks, columns)


def setups_table(log: Log) -> Table:
    runs = log.runs.reindex(columns=[*SLOT_COLUMNS, "quality", "seconds"])
    runs = runs.join(log.trials.groupby(SLOT_COLUMNS).size().rename("trials"), on=SLOT_COLUMNS)
    setups = runs.groupby("setup").agg(
        tasks=("task", "nunique"),
        runs=("quality", "size"),
        failed=("quality", lambda qualities: qualities.isna().sum()),
        trials=("trials", "median"),
        seconds=("seconds", "median"),
    )
    repeats = runs.groupby(["setup", "task"]).size().groupby("setup").agg(["min", "max"])
    setups["repeats"] = [f"{a}" if a == b else f"{a} to {b}" for a, b in repeats.to_numpy()]
    columns = {
        "setup": ("Setup", ""),
        "tasks": ("Tasks", ",d"),
        "repeats": ("Repeats", "s"),
        "runs": ("Runs", ",d"),
        "failed": ("Failed", ",.0f"),
        "trials": ("Median trials", ",.0f"),
        "seconds": ("Median seconds", ",.1f"),
    }
    return Table.of(setups.reset_index(), columns)


def failures_table(log: Log) -> Table:
    failed = log.runs[log.runs["quality"].isna()].reindex(columns=["setup", "task", "status"])
    counts = failed.groupby(list(failed), dropna=False).size().reset_index(name="runs")
    columns = {
        "setup": ("Setup", ""),
        "task": ("Task", ""),
        "status": ("Status", ""),
        "runs": ("Runs", ",d"),
    }
    return Table.of(counts, columns)
