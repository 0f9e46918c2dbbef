"""A task's columns in the form that suits FLAML.

FLAML would drop a text column, so it gets the stand-in's default encoding. Its own preprocessing
takes seconds on a wide table, while the stand-in's is outside the budget. So we do that for it
beforehand: drop constant columns, fill numbers with the median and make missing a category.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from taskselect.automl.features.views import encode_text
from taskselect.automl.parts import cut_into_parts, feature_tables
from taskselect.automl.system import Problem
from taskselect.data.columns import column_type

Inputs = tuple[Any, Any, Any]  # train, validation and test: arrays, frames or sparse matrices


def flaml_inputs(problem: Problem) -> Inputs:
    parts = list(feature_tables(problem).values())
    n_train = len(parts[0])
    numbers, codes = _numbers_and_codes(parts)
    table: Any
    if (text := encode_text(problem)) is not None:
        blocks = [sparse.vstack(text), sparse.csr_matrix(numbers)]
        if codes:
            encoder = OneHotEncoder(handle_unknown="ignore", dtype=np.float32)
            levels = np.column_stack(codes)
            blocks.append(encoder.fit(levels[:n_train]).transform(levels))
        table = sparse.csr_matrix(sparse.hstack(blocks, dtype=np.float32))
    elif codes:
        # Plain names, since LightGBM refuses some characters.
        categories = pd.DataFrame({f"c{i}": pd.Categorical(code) for i, code in enumerate(codes)})
        table = pd.concat([categories, pd.DataFrame(numbers).add_prefix("n")], axis=1)
    else:
        table = numbers if numbers.size else np.zeros((len(numbers), 1))  # learners need a column
    return cut_into_parts(table, problem)


def _numbers_and_codes(parts: list[pd.DataFrame]) -> tuple[np.ndarray, list[np.ndarray]]:
    n_train = len(parts[0])
    kinds = parts[0].dtypes.map(column_type)
    numeric = kinds.index[kinds == "numeric"]
    columns = [np.vstack([part[numeric].to_numpy(dtype=float) for part in parts])]
    codes = []
    for name in kinds.index[kinds == "categorical"]:
        code = np.concatenate([part[name].array.codes for part in parts]).astype(int)
        # Two levels are as well a number, which spares FLAML recoding the column in every trial.
        if np.ptp(code) <= 1:
            columns.append(code[:, None])
        else:
            codes.append(code + 1)
    numbers = np.hstack(columns)
    train = numbers[:n_train]
    numbers = numbers[:, np.fmin.reduce(train) < np.fmax.reduce(train)]
    for column in numbers.T:
        if (missing := np.isnan(column)).any():
            column[missing] = np.nanmedian(column[:n_train])
    return numbers, codes
