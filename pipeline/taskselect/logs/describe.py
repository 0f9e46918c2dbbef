"""The part of a log that may leave production.

It is built from a list of what may go, so that a column added later stays behind by default.
"""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import msgspec
import pandas as pd

from taskselect.errors import InputError, unknown_name
from taskselect.files import read_json, write_json
from taskselect.logs.log import Log, LogInfo, TaskInfo
from taskselect.logs.merge import renamed
from taskselect.logs.schema import PARAMETER_PREFIX, RUN_COLUMNS, SLOT_COLUMNS, TRIALS
from taskselect.tables.names import fold

_RUN_COLUMNS = (*RUN_COLUMNS, "seconds", "test_quality")
_IDENTIFIER = re.compile(r"(.*_)?(id|tid|did|uid|key|index)|unnamed:.*")
_KEY_VERSION = 1


class _Key(msgspec.Struct):
    format_version: int
    names: dict[str, str]  # opaque name: real name


def describe_log(
    log: Log,
    baseline: str | None = None,
    *,
    trials: bool = True,
    descriptors: Collection[str] | None = None,
    names: Mapping[str, str] | None = None,
) -> Log:
    """The tasks' descriptors and, given a `baseline`, that one setup's runs and trials.

    `descriptors` limits which descriptors go. `names` maps every task to the name it goes by, and
    then whatever else could tell who a task is stays behind too: its group, origin and ids, and
    text hyperparameters that spell out a task's name.
    """
    if baseline is not None:
        baseline = log.check_setup(baseline, or_trials=True)
    opaque = names is not None
    columns = ["task", "weight", *([] if opaque else ["group"])]
    columns += _descriptors(log, descriptors, opaque)
    log.weights  # noqa: B018  (refuses bad weights while they can still be mended)
    runs = _only(log.runs[log.runs["setup"] == baseline], _RUN_COLUMNS)
    own_trials = log.trials[log.trials["setup"] == (baseline if trials else None)]
    parameters = [name for name in own_trials if name.startswith(PARAMETER_PREFIX)]
    infos = {name: log.info.tasks[name] for name in log.task_names if name in log.info.tasks}
    if opaque:
        tells = _telling_words(log).search
        parameters = [name for name in parameters if not any(map(tells, _texts(own_trials[name])))]
        infos = {name: TaskInfo(metric=info.metric) for name, info in infos.items() if info.metric}
    shared = Log(
        _only(log.tasks, columns),
        runs,
        _only(own_trials, [*TRIALS.columns, *parameters]),
        LogInfo(shared_folds=log.info.shared_folds, tasks=infos),
        unfinished=log.unfinished.loc[log.unfinished["setup"] == baseline, SLOT_COLUMNS],
    )
    if names is None:
        return shared
    if len({names[name] for name in shared.task_names if name in names}) < len(shared.tasks):
        raise InputError("names must give every task a name of its own")
    return renamed(shared, dict(names))


def opaque_names(tasks: Iterable[str], key_file: Path) -> dict[str, str]:
    """The names in the key file, if there is one, and a random name for each other task."""
    known = _read_key(key_file) if key_file.exists() else {}
    fresh = {task: f"task-{secrets.token_hex(6)}" for task in tasks}
    return fresh | {task: opaque for opaque, task in known.items()}


def write_key(names: Mapping[str, str], key_file: Path) -> None:
    key = _Key(_KEY_VERSION, {opaque: task for task, opaque in names.items()})
    write_json(key_file, key)


def _read_key(path: Path) -> dict[str, str]:
    try:
        key = msgspec.convert(read_json(path), _Key)
    except ValueError as error:
        raise InputError(f"{path} is no key of names ({error}); give another key=") from error
    if key.format_version > _KEY_VERSION:
        raise InputError(f"{path} is from a newer release; upgrade taskselect")
    return key.names


def _descriptors(log: Log, chosen: Collection[str] | None, opaque: bool) -> list[str]:
    known = log.descriptors.columns.tolist()
    if chosen is None:
        return [name for name in known if not (opaque and _IDENTIFIER.fullmatch(name))]
    chosen = [chosen] if isinstance(chosen, str) else chosen
    for name in chosen:
        if fold(name) not in known:
            raise unknown_name("descriptor", name, known)
    return [fold(name) for name in chosen]


def _only(table: pd.DataFrame, columns: Collection[str]) -> pd.DataFrame:
    """An empty column goes too, as even its name may tell of another setup."""
    kept = [name for name in table if name in columns]
    return table[[name for name in kept if name in RUN_COLUMNS or table[name].notna().any()]]


def _telling_words(log: Log) -> re.Pattern[str]:
    """Finds any task's name or outside id as a whole word, in a path for instance."""
    ids = (info.outside_id for info in log.info.tasks.values() if info.outside_id)
    words = "|".join(map(re.escape, [*log.task_names, *ids]))
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE)


def _texts(parameter: pd.Series) -> list[str]:
    values = parameter.dropna().unique() if parameter.dtype == "str" else []
    return [str(parameter.name).removeprefix(PARAMETER_PREFIX), *values]
