from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from taskselect.data.columns import column_type, type_columns
from taskselect.data.descriptors import describe_table
from taskselect.errors import InputError

NAN = np.nan


def typed(cells, **declared):
    return type_columns(pd.DataFrame({"x": cells}), **declared)["x"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (pd.array([1, None], dtype="Int8"), [1, NAN]),
        ([np.inf, -np.inf, 0.5], [NAN, NAN, 0.5]),
        (["1.5", "?", "n/a", " 2 "], [1.5, NAN, NAN, 2]),
        ([Decimal("0.1"), None], [0.1, NAN]),
        ([None, None], [NAN, NAN]),
        (["1970-01-02", None], [86_400, NAN]),
        (["1970-01-02", "NaT", "0000-00-00", "<NA>", "\\N"], [86_400, NAN, NAN, NAN, NAN]),
        (["1970/01/02", "NA"], [86_400, NAN]),
        (["1970-01-01T01:00:00+01:00", "1970-01-01 00:01"], [0, 60]),
        (pd.to_datetime(["1970-01-02", None]), [86_400, NAN]),
        (pd.to_timedelta(["1min", None]), [60, NAN]),
    ],
)
def test_numbers_and_moments_become_floats(cells, numbers):
    column = typed(cells)
    assert column.dtype == np.float64
    np.testing.assert_array_equal(column, numbers)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["NA", "FR", " FR", ""], ["FR", "NA"]),
        (["\u00e9", "e\u0301"], ["\u00e9"]),
        (["北京市", "上海市"], ["上海市", "北京市"]),
        (["Nat", "Lab"], ["Lab", "Nat"]),
        ([True, False], ["false", "true"]),
        (pd.Categorical([10, 2], categories=[2, 3, 10], ordered=True), ["10", "2"]),
        (["Married, spouse is present"] * 9, ["Married, spouse is present"]),
        (["2020-13-45", "2020-01-01"], ["2020-01-01", "2020-13-45"]),
    ],
)
def test_short_or_repeated_words_are_categories(cells, levels):
    assert typed(cells).cat.categories.tolist() == levels


@pytest.mark.parametrize(
    "cells",
    [
        ["it was good", "it was bad", None],
        ["这家店非常满意", "外卖太难吃了", None],
        ["とても美味しかった", "もう行きません", None],
        ["อาหารอร่อยมากครับ", "บริการแย่มากเลย", None],
    ],
)
def test_prose_is_text(cells):
    column = typed(cells)
    assert column.dtype == "str"
    assert column.isna().tolist() == [False, False, True]


def test_a_declared_type_wins():
    assert typed([7.0, NAN, 12.0], categorical=["x"]).cat.categories.tolist() == ["12", "7"]
    assert column_type(typed(["a", "a"], text=["x"]).dtype) == "text"


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}, np.array([1, 2])])
def test_nested_cells_are_refused_by_column(cell):
    with pytest.raises(InputError, match="'x' holds lists or records"):
        typed([cell, cell])


def test_descriptors_with_and_without_labels():
    table = pd.DataFrame(
        {
            "a": [1, 2, 3, NAN],
            "b": [1, 2, 3, 4],
            "c": ["x", "y", None, "x"],
            "d": [f"one two {word}" for word in "abcd"],
        }
    )
    expected = {
        "n_rows": 4,
        "n_features": 4,
        "numeric_fraction": 0.5,
        "categorical_fraction": 0.25,
        "text_fraction": 0.25,
        "image_fraction": 0,
        "missing_fraction": 0.125,
    }
    features = type_columns(table)
    assert describe_table(features) == expected
    labels = np.array([1, 1, 1, 0], dtype=np.int8)
    assert describe_table(features, labels) == expected | {
        "minority_fraction": 0.25,
        "n_classes": 2,
        "is_regression": 0,
    }


def test_whole_numbers_in_a_table_made_by_hand_are_numeric():
    assert column_type(pd.Series([1, 2]).dtype) == "numeric"
