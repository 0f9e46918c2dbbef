"""A verdict for a terminal, for a pull request, and as JSON."""

import re
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

from taskselect.decision.verdict import Verdict
from taskselect.report.names import plain_table, printable, shortened
from taskselect.report.verdict import words

_MAX_ROWS = 200  # a comment on a pull request holds 65,536 characters
_MAX_NAME = 100
_MARKUP = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def to_terminal(verdict: Verdict) -> str:
    table, rest = _shown_rows(verdict)
    summary = [
        f"{verdict.decision.upper()}: {words.headline(verdict)}",
        words.estimate(verdict),
        words.basis(verdict),
        *(f"{label}: {sentence}" for label, sentence in words.remarks(verdict)),
    ]
    # The table may scroll out of sight; the decision must not.
    return "\n".join([plain_table(table), *rest, "", *map(printable, summary)])


def to_markdown(verdict: Verdict) -> str:
    """The verdict as a comment for a pull request. Names stay text."""
    table, rest = _shown_rows(verdict)
    table = table.assign(task=table["task"].map(_escaped))
    rule = [":--", *["--:"] * (table.shape[1] - 1)]
    rows = [table.columns, rule, *table.itertuples(index=False)]
    remarks = [f"- **{label}:** {_escaped(text)}" for label, text in words.remarks(verdict)]
    blocks = [
        f"### {verdict.decision.capitalize()}: {_escaped(words.headline(verdict))}",
        f"**{words.estimate(verdict)}** {words.basis(verdict)}",
        "\n".join(remarks),
        "<details><summary>By task, worst first</summary>",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        *rest,
        "</details>",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_payload(verdict: Verdict) -> dict[str, Any]:
    payload = {field.name: getattr(verdict, field.name) for field in fields(verdict)}
    return payload | {"scoring": asdict(verdict.scoring), "tasks": verdict.tasks.to_dict("records")}


def _shown_rows(verdict: Verdict) -> tuple[pd.DataFrame, list[str]]:
    table = words.cells(verdict)
    hidden = len(table) - _MAX_ROWS
    rest = [f"{hidden} more tasks are in the JSON and on the HTML page."] if hidden > 0 else []
    table = table.head(_MAX_ROWS)
    return table.assign(task=[shortened(name, _MAX_NAME) for name in table["task"]]), rest


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
    return re.sub(r"(?<!\w)@", "@\N{WORD JOINER}", text)  # or GitHub would notify that account
