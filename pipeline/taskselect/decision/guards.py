"""The guards: what forbids a change to ship, however often it wins.

A guard is a function of the `Findings` and the `Policy` that yields a sentence for each breach.
To add one, write it and list it in `GUARDS`.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from taskselect.decision.estimates import Estimates
from taskselect.decision.plan import Plan
from taskselect.decision.policy import Policy
from taskselect.errors import counted, list_names
from taskselect.method.improvement import QUALITY_COLUMNS, Change, Scoring
from taskselect.method.intervals import student_mean


@dataclass(frozen=True)
class Findings:
    """What the runs of a change showed.

    Attributes:
        change: The two setups.
        scoring: How they were compared.
        plan: The plan, if there is one.
        tasks: From `compare_tasks`, indexed by task: every one that was run, planned or not.
        expected: The tasks that were to run: the plan's, or else all of `tasks`.
        means: The estimates over the expected tasks.
        qualities: The same as `tasks` for the runs' qualities, if another column is judged.
    """

    change: Change
    scoring: Scoring
    plan: Plan | None
    tasks: pd.DataFrame
    expected: pd.Index
    means: Estimates
    qualities: pd.DataFrame | None = None

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The rows of the expected tasks that have a pairing, on which the estimates rest."""
        return self.tasks[self.tasks.index.isin(self.expected) & (self.tasks["pairings"] > 0)]


class Guard(NamedTuple):
    """A rule's check, a few words for a headline, and the policy's switch that overrides it."""

    check: Callable[[Findings, Policy], Iterator[str]]
    label: str
    override: str | None = None


def _severe_harm(found: Findings, policy: Policy) -> Iterator[str]:
    harmed = found.tasks[found.tasks["severe_harm"].notna()]
    if harmed.empty and found.qualities is not None:
        harmed = found.qualities[found.qualities["severe_harm"].notna()]
    if len(harmed):
        harmed = harmed.sort_values("error_reduction", kind="stable")
        worst = harmed.iloc[0]
        where = f"on {worst.name!r}, " if len(harmed) > 1 else ""
        yield (
            f"severe harm on {list_names(harmed.index)}: {where}{worst['metric']} went "
            f"from {worst['baseline_quality']:.6g} to {worst['modified_quality']:.6g} "
            f"({worst['severe_harm']}); fix it"
        )


def _hurt_segment(found: Findings, policy: Policy) -> Iterator[str]:
    if hurt := found.means.segments["name"][found.means.segments["hurt"]].tolist():
        yield f"the error clearly rises in the segments {list_names(hurt)}; fix it"


def _new_failures(found: Findings, policy: Policy) -> Iterator[str]:
    if failing := found.tasks.index[found.tasks["new_failures"] > 0].tolist():
        yield f"new failures on {list_names(failing)}; fix them"


def _missing_runs(found: Findings, policy: Policy) -> Iterator[str]:
    tasks = found.tasks.reindex(found.expected)
    if found.plan and (not_run := tasks.index[~(tasks["pairings"] > 0)].tolist()):
        yield f"planned tasks with no pairing: {list_names(not_run)}; run both setups on them"
        tasks = tasks.drop(not_run)
    missing, expected = int(tasks["missing_runs"].sum()), int(tasks["expected_runs"].sum())
    if missing > min(max(2, expected / 20), expected / 10):
        remedies = ["run them"]
        if ((tasks["pairings"] > 0) & (tasks["missing_runs"] > 0)).any():
            remedies.append("give repeats=N if only N a task were intended")
        if not found.plan and (tasks["pairings"] == 0).any():
            remedies.append("give plan= if a plan chose the tasks")
        if found.scoring.quality == "test_quality":
            remedies.append("give quality=quality if they lack only a test_quality")
        yield (
            f"{missing:,} of {expected:,} expected runs are lost, cancelled or absent, on "
            f"{list_names(tasks.index[tasks['missing_runs'] > 0])}; {', '.join(remedies)}"
        )


def _nothing_to_compare(found: Findings, policy: Policy) -> Iterator[str]:
    baseline, tasks = found.change.baseline, found.counted
    failed = tasks.index[tasks["baseline_finished"] == 0]
    if baseline == found.change.modified:
        yield f"the baseline and the modified setup are both {baseline!r}; name two setups"
    elif len(failed) >= len(tasks) / 2:
        yield (
            f"the baseline has no result on {len(failed)} of {counted(len(tasks), 'task')}, so "
            "any run wins there; run the baseline again"
        )


def _unlike_production(found: Findings, policy: Policy) -> Iterator[str]:
    yield from found.plan.limits if found.plan else ()


def _other_plan(found: Findings, policy: Policy) -> Iterator[str]:
    if found.plan is None:
        return
    used = {"baseline": found.change.baseline, **asdict(found.scoring)}
    planned = {"baseline": found.plan.baseline or used["baseline"], **asdict(found.plan.scoring)}
    if differing := [option for option in used if used[option] != planned[option]]:
        then, now = (" ".join(f"{o}={values[o]}" for o in differing) for values in (planned, used))
        yield f"the plan was made with {then}, and this verdict has {now}; select again with these"


def _more_error(found: Findings, policy: Policy) -> Iterator[str]:
    if found.qualities is not None and found.scoring.quality not in QUALITY_COLUMNS:
        rise = student_mean(found.qualities["allowed_reduction"])
        if rise.high < 0:
            yield (
                f"whatever happens to {found.scoring.quality}, the error clearly rises; if that is "
                "acceptable, give a larger max_error_increase"
            )
    if not found.means.allowed_reduction < -1e-9:
        return
    if policy.max_error_increase:
        yield f"the error rises by more than max_error_increase={policy.max_error_increase:g}"
    elif found.means.p_improve.low > 0.5:  # or else the interval has said it
        yield (
            f"its losses outweigh its wins{', after the margin' * bool(policy.margin)}; "
            "if a little more error is acceptable, give max_error_increase=SHARE"
        )


def _more_time(found: Findings, policy: Policy) -> Iterator[str]:
    limit, ratio = policy.max_time_ratio, found.means.time_ratio.value
    if limit is None:
        return
    if found.counted["time_ratio"].count() < len(found.counted) / 2:
        yield f"max_time_ratio={limit:g} cannot be checked, as most runs have no seconds; add them"
    elif not ratio <= limit * (1 + 1e-9):
        yield f"runs take {ratio:.3g} times as long, which is over max_time_ratio={limit:g}"


GUARDS = {
    "severe_harm": Guard(_severe_harm, "severe harm on a task", "allow_harm"),
    "hurt_segment": Guard(_hurt_segment, "harm to a segment", "allow_harm"),
    "new_failures": Guard(_new_failures, "new failures", "allow_failures"),
    "missing_runs": Guard(_missing_runs, "missing runs", "allow_missing"),
    "nothing_to_compare": Guard(
        _nothing_to_compare, "a baseline with nothing to compare", "allow_missing"
    ),
    "unlike_production": Guard(
        _unlike_production, "a log that cannot speak for production", "allow_unlike_production"
    ),
    "other_plan": Guard(_other_plan, "a plan made for other settings", "allow_other_plan"),
    "max_error_increase": Guard(_more_error, "more error"),
    "max_time_ratio": Guard(_more_time, "the limit on time"),
}


def breaches(found: Findings, policy: Policy) -> list[tuple[str, str]]:
    """Apply every guard that the policy does not override.

    Args:
        found: What the runs showed.
        policy: What is accepted.

    Returns:
        For each breach, the guard's name and a sentence with the cause and the remedies.
    """
    return [
        (name, f"{reason}, or give {guard.override}=true" if guard.override else reason)
        for name, guard in GUARDS.items()
        if not (guard.override and getattr(policy, guard.override))
        for reason in guard.check(found, policy)
    ]
