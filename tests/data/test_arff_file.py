import numpy as np
import pandas as pd
import pytest

from taskselect.data.sources.arff_file import read_arff


def column(kind, *rows, name="x", encoding="utf-8"):
    text = f"% Données\n@RELATION r\n@ATTRIBUTE\t{name}\t{kind}\r\n@data\n" + "\n".join(rows)
    return read_arff(text.encode(encoding)).squeeze("columns")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("plain_rows", [0, 100_000])
def test_either_encoding_gives_the_same_words(encoding, plain_rows):
    cells = column("string", *["plain"] * plain_rows, "été", "'Müller §¤'", encoding=encoding)
    assert cells.tolist()[-2:] == ["été", "Müller §¤"]


@pytest.mark.parametrize("kind", ["integer", "INTEGER [0, 9]", "real", "Numeric"])
def test_no_number_loses_its_fraction(kind):
    np.testing.assert_array_equal(column(kind, "1.75", "?", "-0.5"), [1.75, np.nan, -0.5])


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        ("date", "2024-02-01T13:05:00"),
        ('DATE "yyyy-MM-dd HH:mm:ss"', '"2024-02-01 13:05:00"'),
        ("date 'dd/MM/yy H:mm'", "'01/02/24 13:05'"),
        ('date "MMM d, yyyy h:mm a"', "'Feb 1, 2024 1:05 PM'"),
        ("date \"yyyy-MM-dd'T'HH:mmZ\"", "2024-02-01T14:05+0100"),
    ],
)
def test_dates_are_read_in_their_declared_form(kind, cell):
    moments = column(kind, cell, "?", name="'date of birth'")
    assert moments[0] == pd.Timestamp("2024-02-01 13:05", tz="UTC")
    assert (moments.name, moments.isna().tolist()) == ("date of birth", [False, True])


def test_a_sparse_row_leaves_out_zero_and_the_first_level():
    text = "@relation r\n@attribute a real\n@attribute b {p, q, q}\n@data\n{}\n{0 2, 1 q}\n{1 ?}"
    table = read_arff(text.encode())
    assert table["a"].tolist() == [0, 2, 0]
    assert table["b"].cat.codes.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("kind", "cell", "message"),
    [
        ("date yyyy", "soon", "'soon' in 'x' is no date"),
        ("{a, b}", "c", "line 5"),
        ("real", "z", ""),
    ],
)
def test_a_bad_cell_is_refused(kind, cell, message):
    with pytest.raises(ValueError, match=message or "BadNumerical"):
        column(kind, cell)
