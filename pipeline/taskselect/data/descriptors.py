"""The numbers that describe a task without showing its rows."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from taskselect.data.columns import column_types, misreading, type_columns
from taskselect.data.labels import UnclearType, read_target
from taskselect.data.metrics import Labels, TaskType
from taskselect.errors import InputError, unknown_name
from taskselect.tables import read_table

_USUAL_TARGETS = ("target", "label", "class", "y")


def describe_table(
    features: pd.DataFrame, labels: Labels | None = None, type: TaskType | None = None
) -> dict[str, float]:
    """Describe a frame from `type_columns`. Without labels the target is not described."""
    n_rows, n_features = features.shape
    counts = Counter(column_types(features))
    descriptors = {
        "n_rows": n_rows,
        "n_features": n_features,
        "numeric_fraction": counts["numeric"] / n_features,
        "categorical_fraction": counts["categorical"] / n_features,
        "text_fraction": counts["text"] / n_features,
        "image_fraction": counts["image"] / n_features,
        "missing_fraction": float(features.isna().to_numpy().mean()),
    }
    if type is TaskType.REGRESSION:
        descriptors |= {"n_classes": 0, "is_regression": 1}
    elif labels is not None:
        sizes = np.bincount(labels)
        descriptors["minority_fraction"] = int(sizes.min()) / n_rows
        descriptors |= {"n_classes": len(sizes), "is_regression": 0}
    return descriptors


def describe_file(path: Path, target: str | None, note: Callable[[str], None]) -> dict[str, float]:
    table = read_table(path, text=[target] if target else [])
    if table.empty or len(table.columns) < 2:
        raise InputError(f"{path} is no data set: it needs rows, a target and a feature; move it")
    if target is None:
        usual = [name for name in table if name.lower() in _USUAL_TARGETS]
        target = (usual or table.columns)[-1]
        note(f"{path}: {target!r} is taken as its target; target= names another")
    try:
        if target not in table:
            raise unknown_name("target column", target, table.columns)
        try:
            found = read_target(table[target])
            table, labels, kind = table.take(found.rows), found.labels, found.type
        except UnclearType as error:
            labels = kind = None
            note(f"{path}: {error}")
        features = type_columns(
            table.drop(columns=target).reset_index(drop=True), folder=path.parent
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for _, column in features.items():
        if complaint := misreading(column):
            note(f"{path}: {complaint}, or it counts as not numeric")
    return describe_table(features, labels, kind)
