"""The numbers that describe a task without showing its rows."""

from collections import Counter

import numpy as np
import pandas as pd

from taskselect.data.columns import column_types
from taskselect.data.metrics import Labels, TaskType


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
