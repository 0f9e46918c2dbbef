"""Reading and checking a user's scenarios."""

from pathlib import Path

import msgspec

from taskselect.errors import InputError, unknown_name
from taskselect.evaluation.backtest.scenarios import MAX_SCENARIOS, Scenario
from taskselect.files import read_json
from taskselect.logs import normal_name
from taskselect.logs.log import Log
from taskselect.method.improvement import Change

_MAX_MEGABYTES = 100


def read_scenarios(path: Path, log: Log) -> list[Scenario]:
    if not path.is_file():
        raise InputError(f"there is no scenarios file at {path}; check the path")
    if path.stat().st_size > _MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {_MAX_MEGABYTES} MB, the limit; give fewer scenarios")
    try:
        content = read_json(path)
        scenarios = msgspec.convert(content, list[Scenario])
    except ValueError as error:
        raise InputError(
            f"{path} is not a list of scenarios ({error}); "
            "each needs production and changes, and may have shift and history"
        ) from error
    if not 1 <= len(scenarios) <= MAX_SCENARIOS:
        raise InputError(f"{path} has {len(scenarios)} scenarios; give 1 to {MAX_SCENARIOS:,}")
    checked = []
    for number, (scenario, keys) in enumerate(zip(scenarios, content, strict=True), start=1):
        try:
            # A misspelt `history` would pass for none given, and show filters every setup.
            if unknown := sorted(keys.keys() - Scenario.__annotations__.keys()):
                raise unknown_name("key", unknown[0], Scenario.__annotations__)
            checked.append(_checked(scenario, log))
        except InputError as error:
            raise InputError(f"in scenario {number} of {path}: {error}") from error
    return checked


def _checked(scenario: Scenario, log: Log) -> Scenario:
    production = set(map(normal_name, scenario.production))
    if unknown := sorted(production.difference(log.task_names)):
        raise unknown_name("task", unknown[0], log.task_names)
    if not 0 < len(production) < len(log.tasks):
        raise InputError("production must name some of the log's tasks, and not all")
    named = {*(scenario.history or ()), *(name for change in scenario.changes for name in change)}
    spelt = {name: log.check_setup(name) for name in sorted(named)}
    changes = tuple(Change(spelt[old], spelt[new]) for old, new in scenario.changes)
    if not changes or any(old == new for old, new in changes):
        raise InputError("changes must list pairs of two different setups")
    return Scenario(
        tuple(sorted(production)),
        changes,
        scenario.shift.strip().lower(),
        scenario.history and tuple(spelt[name] for name in scenario.history),
    )
