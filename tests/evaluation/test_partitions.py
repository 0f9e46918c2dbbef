import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskselect.errors import InputError
from taskselect.evaluation.partitions import Sizes, lay_out


def groups(openml, other):
    return pd.DataFrame({"group": ["openml"] * openml + ["other"] * other})


def shapes(layouts):
    return {one.kind: (one.train_size, one.holdout_sizes[-1], one.lengths[-1]) for one in layouts}


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ((12, 18), {"random": (12, 18, 12), "shift": (12, 18, 12)}),
        ((15, 5), {"random": (12, 8, 12), "shift": (12, 5, 12)}),
        ((3, 2), {"random": (3, 2, 3), "shift": (3, 2, 3)}),
        ((1, 1), {"random": (1, 1, 1), "shift": (1, 1, 1)}),
    ],
)
def test_default_sizes_shrink_to_what_the_tasks_supply(tasks, expected):
    layouts, left_out = lay_out(groups(*tasks), Sizes())
    assert (shapes(layouts), left_out) == (expected, {})


def test_what_one_kind_cannot_supply_is_left_out_with_the_reason():
    layouts, left_out = lay_out(groups(15, 5), Sizes(holdout_sizes=[2, 10]))
    assert shapes(layouts) == {"random": (10, 10, 10), "shift": (12, 2, 12)}
    assert list(left_out) == ["shift partitions with holdout sizes [10]"]
    assert "group" in lay_out(pd.DataFrame(index=range(9)), Sizes())[1]["shift partitions"]


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"holdout_sizes": [20]}, "holdout size of 20"),
        ({"holdout_sizes": [1, 20]}, r"holdout sizes \[20\]"),
        ({"holdout_sizes": [6], "kinds": ["shift"]}, "5 tasks that can be held out"),
        ({"lengths": [20]}, "20 train tasks"),
        ({"lengths": [5], "train_size": 4}, "length of 5"),
        ({"lengths": [0]}, "1 or more"),
        ({"holdout_sizes": []}, "1 or more"),
        ({"kinds": ["shift"], "train_group": "dev"}, "group 'dev'"),
    ],
)
def test_sizes_that_no_kind_can_supply_are_refused(sizes, cause):
    with pytest.raises(InputError, match=cause):
        lay_out(groups(15, 5), Sizes(**sizes))


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 99))
def test_partitions_are_disjoint_and_a_shift_keeps_to_its_groups(openml, other, seed):
    for layout in lay_out(groups(openml, other), Sizes())[0]:
        sizes = (layout.train_size, layout.holdout_sizes[-1])
        partitions = layout.draw(5, sizes, np.random.default_rng(seed))
        for train, holdout in zip(partitions.train, partitions.holdout, strict=True):
            assert len({*train, *holdout}) == sum(sizes)
            assert layout.kind == "random" or train.max() < openml <= holdout.min()
