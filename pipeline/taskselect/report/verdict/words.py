"""A verdict in words and table cells, the same in every output."""

from collections.abc import Callable

import pandas as pd

from taskselect.decision.verdict import Verdict

UNKNOWN = "-"


def headline(verdict: Verdict) -> str:
    modified, baseline, margin = verdict.modified, verdict.baseline, verdict.margin
    if margin > 0:
        better, worse = "is no worse than", "is worse than"
        by = f", given a margin of {margin:g}"
    else:
        better, worse = "is better than", "is not better than" if margin else "is worse than"
        by = f" by more than {-margin:g}" if margin else ""
    if verdict.decision == "ship":
        return f"{modified} {better} {baseline}{by}"
    if verdict.decision == "hold":
        loses_by_ties = verdict.scoring.ties == "strict" and not margin
        return f"{modified} {'is not better than' if loses_by_ties else worse} {baseline}{by}"
    if verdict.interval[0] > 0.5:
        return f"{modified} scores well against {baseline}{by}, but is blocked"
    return f"the runs do not show whether {modified} {better} {baseline}{by}"


def estimate(verdict: Verdict) -> str:
    low, high = verdict.interval
    return f"Improvement probability {verdict.p_improve:.3f}, 90% interval {low:.3f} to {high:.3f}."


def basis(verdict: Verdict) -> str:
    count, scoring = len(verdict.tasks), verdict.scoring
    if verdict.with_plan:
        tasks = f"For production, from {count} of {count + len(verdict.left_out)} planned tasks"
    else:
        tasks = f"For tasks like the log's, from {count} of them"
    return f"{tasks} (pairing={scoring.pairing}, ties={scoring.ties}, quality={scoring.quality})."


def remarks(verdict: Verdict) -> list[tuple[str, str]]:
    """Labelled sentences, the most pressing first."""
    advice = [verdict.advice] if verdict.advice else []
    if advice and not verdict.margin:
        advice.append("If the change need only be no worse, give margin=M in the metric's units.")
    return [
        *(("Blocks ship", f"{blocker}.") for blocker in verdict.blockers),
        *(("Next", sentence) for sentence in advice),
        *(("Warning", f"{warning}.") for warning in verdict.warnings),
    ]


def worst_first(verdict: Verdict) -> pd.DataFrame:
    return verdict.tasks.sort_values(["new_failures", "won", "task"], ascending=[False, True, True])


def cells(verdict: Verdict) -> pd.DataFrame:
    """The per-task table as text, worst first."""
    tasks = worst_first(verdict)
    runs = tasks["baseline_runs"].astype(str) + " / " + tasks["modified_runs"].astype(str)
    table = pd.DataFrame(
        {
            "task": tasks["task"],
            "weight": _formatted(tasks["weight"], "{:.3f}".format),
            "runs": runs,
            "won": _formatted(tasks["won"], "{:.0%}".format),
            "quality change": _formatted(tasks["quality_change"], "{:+z.3g}".format),
            "new failures": tasks["new_failures"].astype(str),
            "time change": _formatted(tasks["time_ratio"] - 1, "{:+z.0%}".format),
        }
    )
    return table if verdict.with_plan else table.drop(columns="weight")


def _formatted(numbers: pd.Series, as_text: Callable[[float], str]) -> list[str]:
    return [UNKNOWN if pd.isna(number) else as_text(number) for number in numbers]
