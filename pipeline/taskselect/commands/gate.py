"""Do only the runs that a decision needs, and end with the verdict.

The runs are done by your own program, which gets a task, a setup and a repeat as its last three
arguments and prints the quality, or else by a study's systems. Each result goes into the log at
once, so the same command resumes. The exit status is 0 for ship, 3 for hold, 4 for inconclusive.

Example:
  taskselect gate log=log production=production baseline=main modified=pr-128 \\
      program=[python,bench.py] workers=4 markdown=comment.md
  taskselect gate study=demo baseline=baseline modified=dnn_only
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

from taskselect.batch import ProgramRunner, Runner, RunSettings, StudyRunner
from taskselect.batch.planning import donors_first
from taskselect.batch.runs import Slot, notify
from taskselect.commands.next import GateOptions
from taskselect.commands.shared.options import option
from taskselect.commands.shared.output import unavailable_lines
from taskselect.commands.study.batch import batch_of, settings_of
from taskselect.commands.study.options import SearchOptions, StudyOptions, TaskOptions
from taskselect.commands.study.study import Study
from taskselect.commands.verdict import EXIT_STATUS
from taskselect.decision import Gate, Policy, Run
from taskselect.errors import InputError, counted
from taskselect.logs import read_log

_SCALE = 40  # characters


@dataclass
class Options(GateOptions, StudyOptions):  # type: ignore[misc]
    """The options of `gate`."""

    program: list[str] | None = option(None, "what does one run; by default the study's systems")
    log: str | None = option(None, "with program=, the log to read and to add to")
    production: str | None = option(None, "a log or table of its tasks; by default the log's own")
    workers: int | None = option(None, "runs at once; by default 1, and on a study one a core")
    repeats: int = option(3, "on a study, the default of max_repeats")


def main(options: Options) -> int:
    """Run the command.

    Args:
        options: The change, what does its runs, and the verdict's options.

    Returns:
        The verdict's exit status.
    """
    _check(options)
    if options.program is None and options.max_repeats is None:
        options = replace(options, max_repeats=options.repeats)
    if options.program is not None and options.workers is None:  # it may use every core itself
        options = replace(options, workers=1)
    settings, policy = settings_of(options), _policy(options)
    paths = options.verdict_files(reads=[options.log, options.production])
    production = None if options.production is None else read_log(options.production)
    runner = _runner(options, settings)

    def make_gate() -> Gate:
        return options.make_gate(runner.runnable(), production, policy)

    gate = run_gate(make_gate, runner, options.retry_failed)
    options.show_verdict(verdict := gate.verdict(), paths, done=gate.done)
    return EXIT_STATUS[verdict.decision]


def run_gate(make_gate: Callable[[], Gate], runner: Runner, retry_failed: bool = False) -> Gate:
    """Do a gate's runs, one look at a time, and show its interval after each.

    Args:
        make_gate: Makes the gate from the runner's log. It is called after each look, so a gate
            that was stopped goes on exactly as one that was not.
        runner: Does the runs.
        retry_failed: Whether to begin by doing the compared setups' failed runs again.

    Returns:
        The last gate, which is done unless the deadline came first.
    """
    gate = make_gate()
    if gate.done and not retry_failed:
        return gate
    with runner.settings.executor.running():
        if retry_failed:
            runs = runner.runnable().runs
            ours = runs[runs["setup"].isin([gate.baseline, *gate.candidates])]
            failed = ours.loc[ours["quality"].isna(), list(Slot._fields)]
            runner.run(map(Slot._make, failed.to_numpy().tolist()), retry=True)
            gate = make_gate()
        asked: list[Run] = []
        while not gate.done and not runner.settings.is_late():
            before, asked = asked, gate.ask()
            if asked == before:
                raise InputError(
                    f"{counted(len(asked), 'run')} failed for a reason outside the setup, as said "
                    "above; put that right, and the same command goes on from here"
                )
            runner.run(map(Slot._make, asked))
            gate = make_gate()
            notify(_progress_line(*gate.progress))
    if not gate.done:
        notify("Stopped at stop_after; the same command goes on from here.")
    return gate


def _progress_line(runs: int, p_improve: float, interval: tuple[float, float]) -> str:
    """The interval on a scale from 0 to 1, with a bar at one half."""
    low, centre, high = (round(p * _SCALE) for p in (interval[0], p_improve, interval[1]))
    marks = ["=" if low <= place <= high else " " for place in range(_SCALE + 1)]
    marks[_SCALE // 2], marks[centre] = "|", "o"
    return (
        f"{counted(runs, 'run'):>8}  worse [{''.join(marks)}] better  "
        f"{p_improve:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"
    )


def _check(options: Options) -> None:
    if options.dry_run or options.add is not None:
        raise InputError("the gate chooses its own runs; `taskselect next` lists them")
    if (options.program is None) != (options.log is None):
        raise InputError("give both log= and program=, or else study= and perhaps out=")
    of_study = {field.name for part in (TaskOptions, SearchOptions) for field in fields(part)}
    of_study = (of_study - {"repeats"}) | {"study", "out", "seed", "executor"}
    if options.program is not None and (given := of_study & options.invocation.given_roots):
        raise InputError(f"{min(given)}= is for a study, and program= does the runs; give one")


def _policy(options: Options) -> Policy:
    """`repeats` is the policy's only if it was typed: a study's file sets it too."""
    typed = "repeats" in options.invocation.given
    given = {field.name: getattr(options, field.name) for field in fields(Policy)}
    policy = Policy.of(options.policy, **given | {"repeats": options.repeats if typed else None})
    # A study's runs have a test quality, even if its log has no run yet to show that.
    return policy if options.program else replace(policy, quality=policy.quality or "test_quality")


def _runner(options: Options, settings: RunSettings) -> Runner:
    if options.program is not None:
        folder = Path(str(options.log)).expanduser()
        return ProgramRunner(options.program, folder, options.baseline, settings)
    compared = [options.baseline, *options.modified]
    study = Study(replace(options, setups=list(dict.fromkeys([*options.setups, *compared]))))
    donors_first(study.setups)  # a slip in the setups shows before any download
    batch = batch_of(study, study.fetched)
    for line in [*unavailable_lines(study.fetched.unavailable), *batch.notes()]:
        notify(line)
    return StudyRunner(batch, settings, compared, begin=study.save_config)
