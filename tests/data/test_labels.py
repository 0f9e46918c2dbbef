import numpy as np
import pandas as pd
import pytest

from taskselect.data.labels import labels_by_class, labels_by_threshold, labels_if_binary
from taskselect.errors import InputError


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
    assert labels_by_class(pd.Series(cells), positive).tolist() == [1, 0]


def test_several_classes_may_be_positive_and_the_rest_are_negative():
    assert labels_by_class(pd.Series([1, 2, 3, 4]), [1, 3]).tolist() == [1, 0, 1, 0]


def test_a_gap_in_the_target_is_no_negative():
    target = pd.Series(["yes", "no", None, "NA", "?", " "])
    assert labels_by_class(target, "yes").tolist() == [1, 0, -1, -1, -1, -1]


def test_one_class_and_a_blank_is_refused():
    with pytest.raises(InputError, match="has one class, 'yes'"):
        labels_by_class(pd.Series(["yes", None], name="y"), "yes")


def test_the_threshold_itself_is_positive():
    assert labels_by_threshold(pd.Series([14.9, 15, np.nan]), 15).tolist() == [0, 1, -1]
    assert labels_by_threshold(pd.Series(["14.9", "15", "?"]), 15).tolist() == [0, 1, -1]


def test_a_threshold_on_words_is_refused():
    with pytest.raises(InputError, match="holds 'late'"):
        labels_by_threshold(pd.Series(["1", "late"], name="delay"), 15)


def test_two_classes_are_found_whatever_their_spelling():
    assert labels_if_binary(pd.Series(["no", "Yes", "yes", "?", "NO"])).tolist() in (
        [0, 1, 1, -1, 0],
        [1, 0, 0, -1, 1],
    )
    assert labels_if_binary(pd.Series(["a", "b", "c"])) is None
