import numpy as np
import pandas as pd
import pytest

from taskselect.data.descriptors import describe_file
from taskselect.errors import InputError
from tests.data.examples import customers, task_of

TARGETS = {
    "binary": (["yes", "no", None, "no"] * 50, 2, 0),
    "multiclass": (["None", "Mild", "Severe", "?"] * 50, 3, 0),
    "regression": ([*np.linspace(0, 1, 199), None], 0, 1),
}


def describe(table, folder, target=None, file="d.csv", **keys):
    notes = []
    table.to_csv(folder / file, index=False) if ".csv" in file else table.to_parquet(folder / file)
    return describe_file(folder / file, target, notes.append, **keys), notes


@pytest.mark.parametrize("kind", TARGETS)
def test_a_file_is_described_as_its_task_is(tmp_path, kind):
    cells, n_classes, is_regression = TARGETS[kind]
    table = customers().assign(churned=cells)
    described, notes = describe(table, tmp_path, "churned")
    assert described == task_of(table, tmp_path, positive_class=None).descriptors
    assert (described["n_classes"], described["is_regression"]) == (n_classes, is_regression)
    assert notes == []


def test_an_unclear_target_is_not_guessed(tmp_path):
    table = pd.DataFrame({"a": range(30), "stars": [1, 2, 3] * 10})
    described, [note] = describe(table, tmp_path, "stars")
    assert "n_classes" not in described
    assert "types=[TASK=TYPE]" in note
    assert describe(table, tmp_path, "stars", type="multiclass")[0]["n_classes"] == 3


@pytest.mark.parametrize(
    ("columns", "target"),
    [("label x y", "label"), ("y a b", "y"), ("x y", "y"), ("x a Y", "Y"), ("a b c", "c")],
)
def test_the_target_is_found_by_its_name_or_its_place(tmp_path, columns, target):
    table = pd.DataFrame(dict.fromkeys(columns.split(), ("p", "q")))
    assert f"{target!r} is taken as its target" in describe(table, tmp_path)[1][0]


@pytest.mark.parametrize("columns", ["class a target", "x y species"])
def test_two_likely_targets_are_refused(tmp_path, columns):
    with pytest.raises(InputError, match=r"may be '\w+', '\w+'; give target="):
        describe(pd.DataFrame(dict.fromkeys(columns.split(), ("p", "q"))), tmp_path)


def test_a_joined_file_of_two_columns_loses_its_second_header(tmp_path):
    (tmp_path / "d.csv").write_text("size,kind\n1,a\n2,b\n" * 2)
    described = describe_file(tmp_path / "d.csv", None, print)
    assert [described[name] for name in ("n_rows", "n_classes", "numeric_fraction")] == [4, 2, 1]


def test_parquet_categories_of_digits_are_meant_as_such(tmp_path):
    digits = pd.Categorical([str(number) for number in range(30)] * 3)
    table = pd.DataFrame({"zip": digits, "y": digits})
    described, notes = describe(table, tmp_path, "y", "d.parquet")
    assert (described["categorical_fraction"], described["n_classes"], notes) == (1, 30, [])
