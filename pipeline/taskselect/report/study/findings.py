"""The claims' verdicts, as text ready to show."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from taskselect.evaluation import claims as rules
from taskselect.evaluation.claims import verdicts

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
