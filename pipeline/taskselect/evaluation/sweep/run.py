"""Running a sweep, and its tidy tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.evaluation.sweep.binding import bind_filters
from taskselect.evaluation.sweep.cell import REFERENCE, Cell, Columns
from taskselect.evaluation.sweep.changes import JudgedChanges
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.evaluation.sweep.layout import lay_out, task_groups
from taskselect.logs.log import Log
from taskselect.method.filters import RandomTasks
from taskselect.method.filters.base import Filter
from taskselect.method.filters.oracle import Oracle
from taskselect.method.improvement import Change


@dataclass(frozen=True)
class Sweep:
    """In `losses` and `contrasts`, rows that name no change are means over the changes."""

    design: SweepDesign
    improvements: pd.DataFrame  # per change and task
    losses: pd.DataFrame  # per partition kind, holdout size, filter, length and change
    contrasts: pd.DataFrame  # per pair of filters, at the smallest and largest holdout size
    left_out: dict[str, str]  # what the log cannot support, and why
    fewer_partitions: dict[str, int]  # of filters too slow for all of them, and for every size


def sweep(
    log: Log,
    filters: Mapping[str, Filter | Oracle],
    design: SweepDesign,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Sweep:
    layouts, left_out = lay_out(task_groups(log), design.sizes)
    judged = JudgedChanges.of(log, design)
    if len(judged.log.tasks) < len(log.tasks):
        try:
            layouts, left_out = lay_out(task_groups(judged.log), design.sizes)
        except InputError as error:  # a batch that was cut short still gets its report
            layouts, left_out = [], {"the partitions": f"of the tasks with runs, {error}"}
    left_out |= judged.left_out
    log, changes, logits = judged.log, judged.changes, judged.logits
    if not design.changes:
        left_out["the sweep"] = "there is no change to judge; give changes=[[old,new]]"
    if not changes:
        return Sweep(design, pd.DataFrame(), pd.DataFrame(), pd.DataFrame(), left_out, {})
    with_reference = {**filters, REFERENCE: filters.get(REFERENCE, RandomTasks())}
    bound, unavailable = bind_filters(
        with_reference, log, changes, design.scoring, design.trials_setup
    )

    fewer = {
        name: limit
        for name, candidate in filters.items()
        if isinstance(candidate, Filter) and name != REFERENCE
        if (limit := candidate.max_partitions) and limit < design.n_partitions
    }
    quick = {name: one for name, one in bound.items() if name not in fewer}

    names = np.array([*changes, (None, None)], dtype=object)
    change_keys = {"baseline": names[:, 0], "modified": names[:, 1]}
    losses, contrasts, costs = [], [], judged.costs
    for layout, size in progress([(one, size) for one in layouts for size in one.holdout_sizes]):
        tested = size in layout.tested_sizes
        cell = Cell(
            bound if tested else quick, logits, layout, size, design.n_partitions, design.seed
        )
        keys = {"partition": layout.kind, "train_size": layout.train_size, "holdout_size": size}
        lengths = np.array(layout.lengths)[:, np.newaxis]
        for name, columns in cell.losses(costs):
            losses.append(_rows(**keys, filter=name, length=lengths, **change_keys, **columns))
        for name, other, columns in cell.contrasts() if tested else ():
            contrasts.append(_rows(**keys, filter=name, against=other, **change_keys, **columns))

    tables = _table(losses), _table(contrasts)
    for name in sorted(set(bound) - set(tables[0].get("filter", bound))):
        unavailable[f"the filter {name}"] = "it could choose on none of the partitions"
    improvements = pd.concat(judged.by_change, names=[*Change._fields, "task"]).reset_index()
    return Sweep(design, improvements, *tables, left_out | unavailable, fewer)


def _rows(**columns: Any) -> Columns:
    """Labels and arrays, broadcast to one flat column each."""
    broadcast = np.broadcast_arrays(*columns.values())
    return {name: values.ravel() for name, values in zip(columns, broadcast, strict=True)}


def _table(parts: list[Columns]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame()
    table = pd.DataFrame({name: np.concat([part[name] for part in parts]) for name in parts[0]})
    table = table.astype({"partitions": int, "baseline": "str", "modified": "str"})
    return table[table["partitions"] > 0].reset_index(drop=True)
