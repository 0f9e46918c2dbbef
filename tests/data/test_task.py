import numpy as np
import pandas as pd
import pytest

from taskselect.data.task import DamagedTaskFile, read_split
from tests.data.examples import customers, task_of


def test_the_parts_hold_the_rows_with_their_types_and_labels(tmp_path):
    table = customers()
    split = read_split(task_of(table, tmp_path).file)
    parts = [split.train, split.validation, split.test]
    assert [part.labels.sum() for part in parts] == [40, 5, 5]
    assert [part.features.index.tolist() for part in parts] == [
        list(range(size)) for size in (160, 20, 20)
    ]
    rows = pd.concat([part.features.assign(label=part.labels) for part in parts])
    assert rows.dtypes.astype(str).tolist()[:5] == ["float64"] * 2 + ["category"] * 2 + ["str"]
    rows = rows.set_index("note").loc[table["note"]]
    np.testing.assert_array_equal(rows["spend"], table["spend"])
    assert rows["country"].tolist() == table["country"].tolist()
    assert rows["label"].tolist() == (table["churned"] == "yes").tolist()


def test_a_category_outside_training_has_a_code_that_training_lacks(tmp_path):
    table = customers().assign(country=[f"c{row}" for row in range(200)])
    split = read_split(task_of(table, tmp_path).file)
    train, validation = (part.features["country"] for part in (split.train, split.validation))
    assert train.dtype == validation.dtype
    assert validation.notna().all()
    assert not set(train.cat.codes) & set(validation.cat.codes)


def test_empty_columns_keep_their_declared_type(tmp_path):
    table = customers().assign(spend=None, country=None, note=None)
    task = task_of(table, tmp_path, categorical_columns=["country"], text_columns=["note"])
    features = read_split(task.file).train.features[["spend", "country", "note"]]
    assert features.dtypes.astype(str).tolist() == ["float64", "category", "str"]
    assert features.isna().all(axis=None)


def test_no_changed_byte_gives_other_rows(tmp_path):
    file = task_of(customers(40), tmp_path).file
    content, train = file.read_bytes(), read_split(file).train
    noticed = 0
    positions = [*range(60), *range(60, len(content), 37), *range(len(content) - 200, len(content))]
    for position in positions:
        file.write_bytes(
            content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
        )
        try:
            assert read_split(file).train.features.equals(train.features)
        except DamagedTaskFile:
            noticed += 1
    assert noticed > len(positions) / 2  # the others are in the zip's dates and attributes


def test_a_missing_file_counts_as_damaged(tmp_path):
    with pytest.raises(DamagedTaskFile):
        read_split(tmp_path / "gone.task")
