"""The numbers that describe a task without showing its rows."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.data.columns import column_types


def describe_table(
    features: pd.DataFrame, labels: NDArray[np.int8] | None = None
) -> dict[str, float]:
    """Describe a frame from `type_columns`. Without labels there is no `minority_fraction`."""
    n_rows, n_features = features.shape
    counts = Counter(column_types(features))
    descriptors = {
        "n_rows": n_rows,
        "n_features": n_features,
        "numeric_fraction": counts["numeric"] / n_features,
        "categorical_fraction": counts["categorical"] / n_features,
        "text_fraction": counts["text"] / n_features,
        "missing_fraction": float(features.isna().to_numpy().mean()),
    }
    if labels is not None:
        descriptors["minority_fraction"] = int(np.bincount(labels, minlength=2).min()) / n_rows
    return descriptors
