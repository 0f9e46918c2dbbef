"""Optuna studies as runs, each with its trials."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from taskselect.errors import InputError, counted, list_names
from taskselect.importers.descriptors import Descriptors, read_descriptors
from taskselect.importers.imported import Imported, ImportRecord
from taskselect.importers.optuna.names import Naming, NoRun
from taskselect.importers.optuna.study import FINAL_STATES, OptunaStudy, read_export
from taskselect.importers.values import Direction, repeat_number, sign_of
from taskselect.logs.checks import name_row
from taskselect.logs.log import LogInfo
from taskselect.logs.schema import SLOT_COLUMNS
from taskselect.tables import Source, find_files, is_table_file
from taskselect.tables.delimited import MAX_BYTES

_DATABASE_START = b"SQLite format 3\0"
_JOURNAL_START = b'{"op_code"'


def import_optuna(
    source: Source,
    *,
    pattern: str | None = None,
    attributes: Mapping[str, str] | None = None,
    task: str | None = None,
    setup: str | None = None,
    repeat: int | None = None,
    direction: Direction | None = None,
    shared_folds: bool = False,
    descriptors: Descriptors | None = None,
) -> Imported:
    """Make a log of SQLite files, journal files and `trials_dataframe()` exports.

    A study is a run, and its best complete trial is the run's quality. Its task, setup and repeat
    come from `pattern` on its name (`{task}-{setup}-{repeat}`), from the user attributes that
    `attributes` names for them, or from `task`, `setup` and `repeat`. By default the study's name
    is the task and the file's name the setup. `direction` is for exports, which record none.
    """
    attributes = attributes or {}
    naming = Naming(pattern, attributes, {"task": task, "setup": setup, "repeat": repeat})
    record = ImportRecord()
    runs, trials, ambiguous = [], [], []
    seen: Counter[tuple[str, str]] = Counter()
    for path in find_files(_without_scheme(source), _is_optuna_file):
        studies = _read_studies(path, attributes.values())
        record.read[str(path)] = "1 study" if len(studies) == 1 else f"{len(studies):,} studies"
        for study in sorted(studies, key=lambda study: study.name):
            try:
                _check_usable(study)
                names = naming.of(study)
            except NoRun as reason:
                record.left_out[_label(study)] = str(reason)
                continue
            if naming.is_ambiguous(study):
                ambiguous.append(study.name)
            pair = names["task"], names["setup"]
            number = repeat_number(names["repeat"]) if "repeat" in names else seen[pair]
            if "repeat" not in names and number:
                record.notes.append("studies of one task and setup count as its repeats, in order")
            seen[pair] += 1
            key = {"task": pair[0], "setup": pair[1], "repeat": number}
            sign = _sign(study, direction, record)
            finished = _finished_trials(study, sign, record)
            runs.append({**key, **_outcome(finished), "study": _label(study), "sign": sign})
            trials.append(finished.assign(**key))
    record.require_runs(len(runs))
    if ambiguous:
        record.notes.append(
            f"the pattern fits {list_names(ambiguous)} in more than one way, and its earlier "
            "fields take the most; if a setup is cut short, write it as a regular expression"
        )
    table = pd.DataFrame(runs)
    _check_runs(table)
    return record.finish(
        table.drop(columns=["study", "sign"]),
        LogInfo(shared_folds=shared_folds),
        read_descriptors(descriptors, record),
        pd.concat(trials, ignore_index=True),
    )


def _without_scheme(source: Source) -> Source:
    if isinstance(source, str) and "://" in source:
        if not source.startswith("sqlite:///"):
            raise InputError(
                "only files can be imported; copy the studies from the database server into an "
                "SQLite file with optuna.copy_study"
            )
        return source.removeprefix("sqlite:///")
    return source


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_DATABASE_START))


def _is_optuna_file(path: Path) -> bool:
    return is_table_file(path) or _start_of(path).startswith((_DATABASE_START, _JOURNAL_START))


def _read_studies(path: Path, attributes: Collection[str]) -> list[OptunaStudy]:
    if is_table_file(path):
        return read_export(path, attributes)
    if not _is_optuna_file(path):
        raise InputError(f"{path} is no SQLite, journal, CSV or Parquet file; check the source")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 4 GiB, the limit; copy some studies to another file")
    from taskselect.importers.optuna.storage import read_storage  # Optuna is slow to import

    return read_storage(path, is_database=_start_of(path) == _DATABASE_START)


def _label(study: OptunaStudy) -> str:
    return f"the study {study.name!r} of {study.file}"


def _check_usable(study: OptunaStudy) -> None:
    if study.objectives > 1:
        raise NoRun("it is multi-objective")
    if study.trials.empty or not study.trials["state"].isin(FINAL_STATES).any():
        raise NoRun("it is empty: no trial has finished")


def _sign(study: OptunaStudy, direction: str | None, record: ImportRecord) -> int:
    sign = sign_of(study.direction or direction, _label(study))
    if direction is not None and sign != sign_of(direction, "the exports"):
        record.notes.append("direction= is for exports; a stored study keeps its own direction")
    return sign


def _finished_trials(study: OptunaStudy, sign: int, record: ImportRecord) -> pd.DataFrame:
    is_final = study.trials["state"].isin(FINAL_STATES)
    if not is_final.all():
        unfinished = counted(int((~is_final).sum()), "trial")
        record.left_out[f"{unfinished} of {_label(study)}"] = "still running or waiting"
    trials = study.trials[is_final]
    quality = sign * trials["value"].astype(float)
    state = trials["state"].map(FINAL_STATES)
    state = state.mask((state == "complete") & ~np.isfinite(quality), "failed")
    state = state.mask((state == "complete") & ~trials["feasible"].astype(bool), "infeasible")
    return trials.drop(columns=["value", "feasible"]).assign(
        state=state,
        quality=quality.where(np.isfinite(quality) & (state != "failed")),
        # A clock that is set back, as at the end of summer time, can make a duration negative.
        seconds=trials["seconds"].astype(float).where(lambda seconds: seconds >= 0),
    )


def _outcome(trials: pd.DataFrame) -> dict[str, float]:
    """A pruned trial's value is from part of its training, so it cannot be the run's result."""
    return {
        "quality": trials["quality"][trials["state"] == "complete"].max(),
        "seconds": round(trials["seconds"].sum(min_count=1), 6),
    }


def _check_runs(runs: pd.DataFrame) -> None:
    for _, rows in runs[runs.duplicated(SLOT_COLUMNS, keep=False)].groupby(SLOT_COLUMNS):
        raise InputError(
            f"{' and '.join(rows['study'][:2])} are both {name_row(rows.iloc[0], SLOT_COLUMNS)}; "
            "tell them apart with pattern= or attributes, or import them one by one with setup="
        )
    for task, rows in runs.drop_duplicates(["task", "sign"]).groupby("task"):
        if len(rows) > 1:
            raise InputError(
                f"{' and '.join(rows['study'])} have opposite directions, so they do not compare "
                f"as runs of the task {task!r}; import them into two logs"
            )
