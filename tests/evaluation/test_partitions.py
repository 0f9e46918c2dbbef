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


def described(count=40, **columns):
    return pd.DataFrame({"n_rows": np.arange(count) ** 3, **columns})


def test_a_holdout_leans_as_strongly_as_asked():
    def mean_rank(strength):
        (layout,), _ = lay_out(described(), Sizes(["shift"], shift_by="n_rows", strength=strength))
        return layout.draw(3000, (12, 1), np.random.default_rng(0)).holdout.mean()

    ranks = np.arange(40)
    for strength in (-3, 0, 0.5, 1.5):
        odds = np.exp(strength * ranks / ranks.std(ddof=1))
        assert mean_rank(strength) == pytest.approx(ranks @ odds / odds.sum(), abs=0.6)


@pytest.mark.parametrize("holdout_size", [1, 18])
def test_no_task_is_on_both_sides_of_a_resample(holdout_size):
    (layout,), _ = lay_out(described()[:30], Sizes(["random"]))
    drawn = layout.draw_resampled(50, 10, (12, holdout_size), np.random.default_rng(0))
    assert not (drawn.train[..., np.newaxis] == drawn.holdout[:, np.newaxis]).any()


@pytest.mark.parametrize("shift_by", [None, "n_rows"])
def test_related_tasks_stay_on_one_side_in_partitions_and_in_resamples(shift_by):
    family = ["big"] * 14 + [f"pair{place // 2}" for place in range(16)] + [None] * 10
    tasks = described(family=family, group=["openml", "openml", "other", "openml"] * 10)
    names = tasks["family"].fillna(tasks.index.to_series().astype(str)).to_numpy()
    layouts, _ = lay_out(tasks, Sizes(shift_by=shift_by, keep_together="family"))
    assert len(layouts) == 2
    for layout in layouts:
        sizes, rng = (layout.train_size, layout.holdout_sizes[-1]), np.random.default_rng(0)
        real, resampled = layout.draw(50, sizes, rng), layout.draw_resampled(10, 5, sizes, rng)
        assert (np.diff(real.train) > 0).all()
        for drawn in (real, resampled):
            assert (drawn.train.shape, drawn.holdout.shape) == ((50, sizes[0]), (50, sizes[1]))
            assert np.isin(drawn.train, layout.pools[0]).all()
            assert np.isin(drawn.holdout, layout.pools[-1]).all()
            for train, holdout in zip(names[drawn.train], names[drawn.holdout], strict=True):
                assert {*train}.isdisjoint(holdout)


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"shift_by": "nrows"}, "did you mean 'n_rows'"),
        ({"shift_by": "same"}, "does not vary"),
        ({"shift_by": "n_rows", "strength": np.inf}, "finite"),
        ({"strength": 3}, "shift_by"),
        ({"keep_together": "family"}, "unknown column"),
        ({"keep_together": "same"}, "unrelated tasks"),
    ],
)
def test_a_shift_that_cannot_be_had_is_refused(sizes, cause):
    with pytest.raises(InputError, match=cause):
        lay_out(described(same=1), Sizes(**sizes))
