"""From a target column to labels of 0 and 1."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.data.columns import MISSING_MARKS, as_levels
from taskselect.errors import InputError, list_names

UNLABELLED = -1

# YAML reads each of these words as a boolean, so the user's own spelling never reaches us.
_TRUTH = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}


def labels_by_class(target: pd.Series, positive_class: Any) -> NDArray[np.int8]:
    """Label 1 the rows of the given class or classes, and 0 those of any other."""
    levels = as_levels(target)
    classes = [_class_of(level) for level in levels.categories]
    choices = list_names(levels.categories)
    if not classes:
        raise InputError(f"the target {target.name!r} is empty; choose another column")
    if positive_class is None or positive_class == []:
        raise InputError(f"it has no positive_class; give one of {choices}, or a threshold")
    wanted = positive_class if isinstance(positive_class, list) else [positive_class]
    positive = {_class_of(value) for value in wanted}

    # "NA" beside two classes is a gap, but beside one it is the other class.
    real = {name for name in classes if name not in MISSING_MARKS or name in positive}
    if len(real) < 2:
        real = set(classes)
    if len(real) < 2:
        raise InputError(
            f"the target {target.name!r} has one class, {choices}; a task needs rows of two"
        )
    for value in wanted:
        if _class_of(value) not in real:
            raise InputError(
                f"the positive_class {value!r} is not in the target {target.name!r}; "
                f"choose from {choices}, in quotes"
            )
    by_level = [int(name in positive) if name in real else UNLABELLED for name in classes]
    # A missing cell has the code -1, which picks the last entry.
    return np.array([*by_level, UNLABELLED], dtype=np.int8)[levels.codes]


def labels_if_binary(target: pd.Series) -> NDArray[np.int8] | None:
    """With either class as the positive one; None unless there are two."""
    spellings = {_class_of(level): level for level in as_levels(target).categories}
    classes = [level for name, level in spellings.items() if name not in MISSING_MARKS]
    return labels_by_class(target, classes[0]) if len(classes) == 2 else None


def labels_by_threshold(target: pd.Series, threshold: float) -> NDArray[np.int8]:
    """Label 1 the rows at or above the threshold."""
    levels = as_levels(target)
    by_level = []
    for level in levels.categories:
        value = _class_of(level)
        if value in MISSING_MARKS:
            by_level.append(UNLABELLED)
        elif isinstance(value, float):
            by_level.append(int(value >= threshold))
        else:
            raise InputError(
                f"the target {target.name!r} holds {level!r}, which a threshold cannot judge; "
                "mend that cell, or give a positive_class"
            )
    return np.array([*by_level, UNLABELLED], dtype=np.int8)[levels.codes]


def _class_of(value: object) -> str | float:
    """One key for all spellings of a class, such as 1, "1.0", True and " Yes"."""
    text = unicodedata.normalize("NFC", str(value)).strip().casefold()
    if text in MISSING_MARKS:
        return text
    try:
        return float(text)
    except ValueError:
        return _TRUTH.get(text, text)
