"""What a batch did, and how its runs failed, in words."""

from collections.abc import Iterator

from taskselect.batch.driver import Finished
from taskselect.batch.durations import format_duration
from taskselect.batch.summary import Summary
from taskselect.errors import counted

_LINES_SHOWN = 8


def about_the_batch(finished: Finished) -> list[str]:
    lines = []
    if finished.ran:
        work = f"{counted(finished.ran, 'run')} in {format_duration(finished.seconds)}"
        encoding = f"{finished.prepare_seconds:.1f} s"
        lines.append(f"Did {work}; encoding features took {encoding} outside the budget.")
    if finished.out_of_time:
        lines.append("Stopped at stop_after; the same command goes on from here.")
    elif untried := finished.summary.untried:
        lines.append(
            f"Left out {counted(untried, 'run')}: their setup was given up, or they start from "
            "runs that are missing."
        )
    for copy, dropped in finished.earlier_logs.items():
        lines.append(f"The new log leaves out {dropped.describe()}. The earlier one is in {copy}")
    if mixed := {name: found for name, found in finished.libraries.items() if len(found) > 1}:
        versions = "; ".join(f"{name} {', '.join(found)}" for name, found in mixed.items())
        lines.append(f"These runs mix libraries or processors: {versions}.")
    return lines


def last_words(summary: Summary, printed: dict[str, str]) -> Iterator[str]:
    """For each setup, how a run of its commonest failure ended."""
    examples = {f.setup: f.run_key for f in reversed(summary.failures) if f.run_key in printed}
    for setup, key in sorted(examples.items()):
        yield f"\nThe last lines from a failed run of {setup}:"
        for line in _telling_lines(printed[key]):
            yield "  " + "".join(filter(str.isprintable, line))


def _telling_lines(printed: str) -> list[str]:
    """The last lines, or the first of Python's report of a crash, which lists innermost first."""
    _, fatal, report = printed.rpartition("Fatal Python error")
    if fatal:
        return (fatal + report).splitlines()[:_LINES_SHOWN]
    return printed.splitlines()[-_LINES_SHOWN:]
