"""From a source's table to a task's rows: labelled, sampled, typed and split."""

from pathlib import Path

import numpy as np
import pandas as pd

from taskselect.data.columns import misreading, type_columns
from taskselect.data.descriptors import describe_table
from taskselect.data.labels import read_target
from taskselect.data.metrics import Labels, Objective, TaskType
from taskselect.data.sampling import (
    MIN_CLASS_ROWS,
    MIN_ROWS,
    shuffled_sample,
    split_rows,
    subsampled_size,
)
from taskselect.data.spec import DatasetSpec
from taskselect.data.task import TaskRows
from taskselect.errors import InputError, unknown_name

# Raised when the same source gives other rows, so that cached task files are built again.
REVISION = 3


def build_rows(table: pd.DataFrame, spec: DatasetSpec, *, subsample: bool, seed: int) -> TaskRows:
    for name in spec.named_columns:
        if name not in table.columns:
            kind = "target column" if name == spec.target else "column"
            raise unknown_name(kind, name, table.columns)
    names = _feature_names(table, spec)

    target = read_target(table[spec.target], spec.type, spec.positive_class, spec.threshold)
    _check_size(target.labels, target.type, "add rows, or choose another target or positive class")

    size = subsampled_size(len(target.rows)) if subsample else len(target.rows)
    size = min(size, spec.max_rows or size)
    kept = shuffled_sample(target.labels, size, np.random.PCG64(seed), target.type)
    remedy = "that is after sampling, so turn subsample off or raise max_rows"
    _check_size(target.labels[kept], target.type, remedy)

    parts = split_rows(target.labels[kept], target.type)
    kept = kept[np.concatenate(parts)]
    labels = target.labels[kept]
    n_classes = 0 if target.type is TaskType.REGRESSION else int(labels.max()) + 1
    features = type_columns(
        table[names].take(target.rows[kept]),
        categorical=spec.categorical_columns,
        text=spec.text_columns,
        folder=None if spec.path is None else Path(spec.path).parent,
    )
    _check_guessed_types(features, table, spec)
    return TaskRows(
        features=features,
        labels=labels,
        objective=Objective.of(target.type, n_classes, spec.metric),
        n_train=len(parts[0]),
        n_validation=len(parts[1]),
        descriptors=describe_table(features, labels, target.type),
        source_rows=len(table),
        unlabelled_rows=len(table) - len(target.rows),
    )


def _feature_names(table: pd.DataFrame, spec: DatasetSpec) -> list[str]:
    left_out = {spec.target, *spec.drop_columns}
    names = [
        name
        for name in dict.fromkeys(spec.feature_columns or table.columns)
        if name not in left_out
    ]
    if not names:
        raise InputError("it has no column beside the target; a task needs a feature")
    return names


def _check_size(labels: Labels, type: TaskType, remedy: str) -> None:
    if type is TaskType.BINARY:
        negative, positive = np.bincount(labels, minlength=2)
        if min(negative, positive) < MIN_CLASS_ROWS:
            raise InputError(
                f"it has {positive} positive and {negative} negative rows, and an AUC on an "
                f"80/10/10 split needs {MIN_CLASS_ROWS} of each class; {remedy}"
            )
    elif len(labels) < MIN_ROWS:
        raise InputError(f"it has {len(labels)} rows, and a split needs {MIN_ROWS}; {remedy}")


def _check_guessed_types(features: pd.DataFrame, table: pd.DataFrame, spec: DatasetSpec) -> None:
    declared = {*spec.categorical_columns, *spec.text_columns}
    declared.update(table.select_dtypes("category").columns)
    for name in features.columns:
        if name not in declared and (complaint := misreading(features[name])):
            raise InputError(f"{complaint}, or list the column in categorical_columns")
