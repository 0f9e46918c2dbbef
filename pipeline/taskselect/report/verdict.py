"""A verdict in words: for a terminal, for a pull request, and as JSON."""

import math
import re
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

from taskselect.decision.guards import GUARDS
from taskselect.decision.policy import Policy
from taskselect.decision.verdict import Verdict
from taskselect.errors import counted, list_names
from taskselect.method.improvement import QUALITY_COLUMNS
from taskselect.method.intervals import LEVEL
from taskselect.report.names import plain_table, printable, shortened

TEXT_COLUMNS = ("task", "segment", "metric", "note")
_UNKNOWN = "-"
# A comment on a pull request holds 65,536 characters.
_MAX_ROWS, _MAX_REMARKS = 150, 30
_MAX_NAME, _MAX_REMARK = 100, 1500
_NOTICEABLE = 0.01  # a segment whose error rises by more is named in the headline
_MARKUP = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def to_terminal(verdict: Verdict) -> str:
    """The `verdict` as plain text. It ends with the decision, since tables scroll out of sight."""
    tasks, rest = _first_rows(task_cells(verdict))
    tables = [
        plain_table(cells, TEXT_COLUMNS) for cells in (tasks, segment_cells(verdict)) if len(cells)
    ]
    summary = [
        f"{verdict.decision.upper()}: {headline(verdict)}.",
        *(f"{label}: {sentence}" for label, sentence in remarks(verdict)),
        *figures(verdict),
    ]
    return "\n\n".join([*tables[:1], *rest, *tables[1:], "\n".join(map(printable, summary))])


def to_markdown(verdict: Verdict) -> str:
    """Write a verdict as a comment for a pull request. Names stay text.

    Args:
        verdict: From `taskselect.verdict` or a `Gate`.

    Returns:
        Markdown that opens with one plain sentence, and fits in a comment on GitHub.

    Example:
        >>> import taskselect
        >>> print(to_markdown(taskselect.verdict(taskselect.read_log("log"), "v1", "main")))
        ### ... error ...
    """
    tasks, rest = _first_rows(task_cells(verdict))
    segments, said = _first_rows(segment_cells(verdict))[0], remarks(verdict)[:_MAX_REMARKS]
    blocks = [
        f"### {verdict.decision.capitalize()}: {_escaped(headline(verdict))}",
        "\n".join(
            f"- **{label}:** {_escaped(shortened(text, _MAX_REMARK))}" for label, text in said
        ),
        _markdown_table(segments) if len(segments) else "",
        _escaped(" ".join(figures(verdict))),
        "<details><summary>By task, worst first</summary>",
        _markdown_table(tasks),
        *rest,
        "</details>",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_payload(verdict: Verdict) -> dict[str, Any]:
    """The `verdict` as plain values, for JSON."""
    payload = {field.name: getattr(verdict, field.name) for field in fields(verdict)}
    tables = {name: payload[name].to_dict("records") for name in ("segments", "tasks", "unplanned")}
    return payload | tables | {name: asdict(payload[name]) for name in ("scoring", "policy")}


def headline(verdict: Verdict) -> str:
    """What follows the `verdict`'s decision, in words that need no statistics."""
    whom = "for customers" if verdict.with_plan else "on tasks like the benchmark's"
    low, high = verdict.error_reduction_interval
    if math.isnan(verdict.error_reduction):
        effect = "no task has a result from both setups"
    else:
        effect = (
            f"about {_size(verdict.error_reduction, verdict)} {whom}{_range(low, high, verdict)}"
        )
    if not math.isnan(verdict.time_ratio) and verdict.scoring.quality != "seconds":
        ends = " to ".join(dict.fromkeys(map(_ratio, verdict.time_ratio_interval)))
        spread = f" ({ends})" if " to " in ends else ""
        effect += f", at {_ratio(verdict.time_ratio)} times the training time{spread}"
    clauses = [effect, _segment_clause(verdict)]
    if verdict.decision == "inconclusive" and verdict.failed_rules:
        labels = " and ".join(GUARDS[rule].label for rule in verdict.failed_rules)
        clauses.insert(0, f"blocked by {labels}")
    elif verdict.decision == "inconclusive":
        clauses.insert(0, "the runs do not decide it")
    elif verdict.decision == "ship" and _is_forgiven(verdict) and not low > 0:
        clauses.insert(0, "no worse than is allowed")
    elif verdict.decision == "hold" and verdict.error_reduction >= 0:
        clauses.insert(0, "it wins too few of the comparisons")
    return "; ".join(filter(None, clauses))


def remarks(verdict: Verdict) -> list[tuple[str, str]]:
    """The `verdict`'s labelled sentences, the most pressing first."""
    advice = [verdict.advice] if verdict.advice else []
    if advice and _allowance_could_ship(verdict):
        advice.append("If the change need only be no worse, give max_error_increase=0.01 or so.")
    return [
        *(("Blocks ship", f"{blocker}.") for blocker in verdict.blockers),
        ("Worst task", _worst_task(verdict)),
        *(("Next", sentence) for sentence in advice),
        *(("Warning", f"{warning}.") for warning in verdict.warnings),
        *(("Note on the log", f"{note}.") for note in verdict.notes),
    ]


def figures(verdict: Verdict) -> list[str]:
    """Sentences with the `verdict`'s estimates, and what they rest on."""
    count, scoring, policy = len(verdict.tasks), verdict.scoring, verdict.policy
    if verdict.with_plan:
        planned = f"{count} of {count + len(verdict.left_out)} planned tasks"
        basis = f"for production, from {planned if verdict.left_out else counted(count, 'task')}"
    else:
        basis = f"for tasks like the log's, from {count} of them"
    options = [f"{name}={value}" for name, value in asdict(scoring).items() if value != "maximize"]
    usual = asdict(Policy())
    options += [
        f"{name}={str(value).lower()}"
        for name, value in asdict(policy).items()
        if name not in asdict(scoring) and value != usual[name]
    ]
    names = (shortened(name, _MAX_NAME) for name in (verdict.modified, verdict.baseline))
    (low, high), metrics = verdict.interval, " and ".join(verdict.metrics[:8])
    return [
        f"{' against '.join(names)}, {basis} ({', '.join(options)}).",
        f"Error reduction in {metrics}: {_share(verdict.error_reduction)}, "
        f"{LEVEL} interval {_interval(verdict.error_reduction_interval)}.",
        f"Improvement probability{', after what is allowed,' * _is_forgiven(verdict)} "
        f"{verdict.p_improve:.3f}, "
        f"{LEVEL} interval {low:.3f} to {high:.3f}.",
    ]


def worst_first(verdict: Verdict) -> pd.DataFrame:
    """Every task of the `verdict` that was run. An unplanned one has no `weight`."""
    tasks = pd.concat([verdict.tasks, verdict.unplanned], ignore_index=True)
    order = tasks.assign(unharmed=tasks["severe_harm"].isna(), passed=tasks["new_failures"] == 0)
    return tasks.loc[order.sort_values(["unharmed", "passed", "error_reduction", "task"]).index]


def task_cells(verdict: Verdict) -> pd.DataFrame:
    """The `verdict`'s tasks as text, worst first."""
    tasks = worst_first(verdict)
    table = pd.DataFrame(
        {
            "task": tasks["task"],
            "weight": _formatted(tasks["weight"], ".3f"),
            "metric": tasks["metric"],
            "baseline": _formatted(tasks["baseline_quality"], ".5g"),
            "modified": _formatted(tasks["modified_quality"], ".5g"),
            "error reduction": tasks["error_reduction"].map(_share),
            "won": _formatted(tasks["won"], ".0%"),
            "runs": tasks["baseline_runs"].astype(str) + " / " + tasks["modified_runs"].astype(str),
            "time ratio": _formatted(tasks["time_ratio"], ".2f"),
            "note": [_task_note(task) for task in tasks.itertuples()],
        }
    )
    unused = {
        "weight": not verdict.with_plan,
        "time ratio": tasks["time_ratio"].isna().all(),
        "note": not table["note"].any(),
    }
    return table.drop(columns=[name for name, drop in unused.items() if drop])


def segment_cells(verdict: Verdict) -> pd.DataFrame:
    """The `verdict`'s segments as text."""
    segments = verdict.segments
    notes = [
        "hurt" if hurt else "" if run else "not covered"
        for hurt, run in zip(segments["hurt"], segments["tasks_run"], strict=True)
    ]
    table = pd.DataFrame(
        {
            "segment": segments["name"],
            "share": _formatted(segments["share"], ".0%"),
            "tasks run": segments["tasks_run"].astype(str),
            "error reduction": segments["error_reduction"].map(_share),
            f"{LEVEL} interval": segments["error_reduction_interval"].map(_interval),
            "note": notes,
        }
    )
    return table if any(notes) else table.drop(columns="note")


def _allowance_could_ship(verdict: Verdict) -> bool:
    return (
        not (verdict.margin or verdict.policy.max_error_increase)
        and verdict.error_reduction > -_NOTICEABLE
        and {*verdict.failed_rules} <= {"max_error_increase"}
    )


def _is_forgiven(verdict: Verdict) -> bool:
    return verdict.margin > 0 or verdict.policy.max_error_increase > 0


def _size(reduction: float, verdict: Verdict, noun: bool = True) -> str:
    """A reduction of -0.5 is an error that doubles, which people call 100% more."""
    if verdict.scoring.quality not in QUALITY_COLUMNS:
        column = noun * f" {verdict.scoring.quality}"
        if verdict.scoring.direction == "maximize" or reduction >= 0:
            return f"{_percent(abs(reduction))} {'better' if reduction >= 0 else 'worse'}{column}"
        return f"{_ratio(1 / max(1 + reduction, 1e-6))} times as much{column}"
    if reduction == 0:
        return "the same" + noun * " error"
    if reduction > 0:
        return f"{_percent(reduction)} less" + noun * " error"
    if reduction > -0.5:
        return f"{_percent(-reduction / (1 + reduction))} more" + noun * " error"
    times = _ratio(1 / (1 + reduction)) if reduction > -0.99 else "100 or more"
    return f"{times} times" + (" the error" if noun else " as much")


def _range(low: float, high: float, verdict: Verdict) -> str:
    if not high - low >= 0.001:
        return ""
    if low > 0:
        return f" ({_percent(low)} to {_percent(high)})" * (_percent(low) != _percent(high))
    if high < 0:
        low, high = high, low
    return f" (from {_size(low, verdict, noun=False)} to {_size(high, verdict, noun=False)})"


def _segment_clause(verdict: Verdict) -> str:
    segments = verdict.segments
    if segments.empty or verdict.decision == "hold":
        return ""
    if segments["hurt"].any():
        return f"it hurts {_names(segments['name'][segments['hurt']])}"
    if verdict.failed_rules:
        return ""
    if (doubtful := segments["error_reduction"] <= -_NOTICEABLE).any():
        return f"it may hurt {_names(segments['name'][doubtful])}"
    if (unseen := segments["tasks_run"] == 0).any():
        return (
            f"no segment is seen to be hurt, but no task covers {_names(segments['name'][unseen])}"
        )
    return "no segment is hurt"


def _worst_task(verdict: Verdict) -> str:
    if (task := next(worst_first(verdict).itertuples(), None)) is None:
        return "none has been run yet."
    name, note = shortened(task.task, _MAX_NAME), _task_note(task)
    note = f" ({note})" if note else ""
    if math.isnan(task.error_reduction):
        return f"{name}, with no result from one of the setups{note}."
    return (
        f"{name}, with {_size(task.error_reduction, verdict)}: {task.metric} went from "
        f"{task.baseline_quality:.5g} to {task.modified_quality:.5g}{note}."
    )


def _task_note(task: Any) -> str:
    notes = [
        "" if pd.isna(task.severe_harm) else task.severe_harm,
        f"{task.new_failures} newly failed" if task.new_failures else "",
        "unplanned" if math.isnan(task.weight) else "",
        f"{task.missing_runs} missing" if task.missing_runs and not math.isnan(task.weight) else "",
    ]
    return ", ".join(filter(None, notes))


def _names(names: pd.Series) -> str:
    return list_names(shortened(name, _MAX_NAME) for name in names)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0095 else f"{share:.1%}" if share >= 0.0005 else "0%"


def _ratio(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 9.95 else f"{ratio:.1f}" if ratio >= 0.5 else f"{ratio:.2g}"


def _share(share: float) -> str:
    return _UNKNOWN if math.isnan(share) else f"{share:+z.1%}"


def _interval(ends: tuple[float, float]) -> str:
    return "unknown" if math.isnan(ends[0]) else " to ".join(map(_share, ends))


def _formatted(numbers: pd.Series, spec: str) -> list[str]:
    return [_UNKNOWN if pd.isna(number) else format(number, spec) for number in numbers]


def _first_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    hidden = len(table) - _MAX_ROWS
    rest = [f"{hidden} more tasks are in the JSON and on the HTML page."] if hidden > 0 else []
    return table.head(_MAX_ROWS).map(lambda cell: shortened(cell, _MAX_NAME)), rest


def _markdown_table(cells: pd.DataFrame) -> str:
    text = [name for name in cells if name in TEXT_COLUMNS]
    cells = cells.assign(**{name: cells[name].map(_escaped) for name in text})
    rule = [":--" if name in text else "--:" for name in cells]
    rows = [cells.columns, rule, *cells.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
    return re.sub(r"(?<!\w)@", "@\N{WORD JOINER}", text)  # or GitHub would notify that account
