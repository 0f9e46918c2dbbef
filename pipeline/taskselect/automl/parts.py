"""A problem's training, validation and test rows, which encoders handle as one stack."""

import pandas as pd

from taskselect.automl.arrays import Matrix
from taskselect.automl.system import Problem


def feature_tables(problem: Problem) -> dict[str, pd.DataFrame]:
    """By the part's name, in the order of the stack."""
    return {
        "train": problem.train.features,
        "validation": problem.validation.features,
        "test": problem.test_features,
    }


def cut_into_parts(stack: Matrix, problem: Problem) -> tuple[Matrix, Matrix, Matrix]:
    start = len(problem.train.labels)
    end = start + len(problem.validation.labels)
    return stack[:start], stack[start:end], stack[end:]
