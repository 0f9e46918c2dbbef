import numpy as np
import pandas as pd
import pytest

from taskselect.data.labels import read_target
from taskselect.errors import InputError


def labels_of(cells, **keys):
    """A label for each row, and -1 for none."""
    target = read_target(pd.Series(cells, name="y"), **keys)
    return pd.Series(target.labels, target.rows).reindex(range(len(cells)), fill_value=-1)


@pytest.mark.parametrize(
    ("cells", "positive"),
    [
        (["won", "nowin"], "won"),
        ([" Won ", "nowin"], "won"),
        ([1, 0], "1"),
        ([1.0, 0.0], 1),
        (["1.0", "0.0"], 1),
        ([0, 1], 0),
        ([-1, 1], "-1"),
        ([True, False], 1),
        ([True, False], "true"),
        (["TRUE", "FALSE"], True),
        (["yes", "no"], True),  # YAML's reading of `positive_class: yes`
        (["No", "Yes"], False),
        (["on", "off"], True),
        (["EU", "NA"], "EU"),
        (["None", "Some"], "None"),
        (pd.Categorical(["b", "a"], categories=["unused", "a", "b"]), "b"),
    ],
)
def test_every_spelling_of_two_classes_gives_the_same_labels(cells, positive):
    assert labels_of(pd.Series(cells), positive_class=positive).tolist() == [1, 0]


def test_several_classes_may_be_positive_and_the_rest_are_negative():
    assert labels_of(pd.Series([1, 2, 3, 4]), positive_class=[1, 3]).tolist() == [1, 0, 1, 0]


def test_a_gap_in_the_target_is_no_negative():
    target = pd.Series(["yes", "no", None, "NA", "?", " "])
    assert labels_of(target, positive_class="yes").tolist() == [1, 0, -1, -1, -1, -1]


def test_one_class_and_a_blank_is_refused():
    with pytest.raises(InputError, match="has one class, 'yes'"):
        labels_of(pd.Series(["yes", None], name="y"), positive_class="yes")


def test_the_threshold_itself_is_positive():
    assert labels_of(pd.Series([14.9, 15, np.nan]), threshold=15).tolist() == [0, 1, -1]
    assert labels_of(pd.Series(["14.9", "15", "?"]), threshold=15).tolist() == [0, 1, -1]


def test_a_threshold_on_words_is_refused():
    with pytest.raises(InputError, match="holds 'late'"):
        labels_of(pd.Series(["1", "late"], name="delay"), threshold=15)


def test_two_classes_are_found_whatever_their_spelling():
    assert labels_of(["no", "Yes", "yes", "?", "NO"]).tolist() == [0, 1, 1, -1, 0]
