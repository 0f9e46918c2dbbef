import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskselect.automl.learners.linear import NewtonLinear
from taskselect.automl.space import Range, Space
from taskselect.errors import InputError
from tests.automl.configs import load_system

FAMILIES = {"boosted_trees", "random_forest", "dnn", "linear", "cross", "adanet"}


def linear_space(**more):
    return Space({"linear": {"learner": NewtonLinear(), **more}})


def test_the_full_space_starts_with_one_trial_of_each_of_the_six_families():
    assert {params["family"] for params in load_system().space.starts()[:6]} == FAMILIES


def test_feature_choices_are_active_only_where_the_task_has_such_columns():
    def names(*traits):
        return set(load_system().space.on_task(traits).families["linear"].parameters)

    assert names("numeric") == {"linear_l2", "linear_numbers"}
    assert names("text") == {"linear_l2", "linear_ngrams", "linear_weighting"}
    assert names("categorical", "wide") == {"linear_l2", "linear_categories", "linear_keep"}


def test_a_type_of_task_adds_its_starts_after_the_spaces_own():
    def widths(kind):
        starts = load_system().space.on_task({"numeric", kind}).starts()
        return [params["dnn_width"] for params in starts if params["family"] == "dnn"]

    assert (widths("binary"), widths("regression")) == ([64], [64, 128])


def test_a_donated_configuration_is_made_to_fit():
    space = linear_space(
        parameters={"l2": {"low": 1, "high": 5}, "numbers": ["quantile", "standard"]}
    )
    donated = [
        {"family": "transformer"},
        {
            "family": "linear",
            "linear_l2": 80,
            "linear_numbers": "standard",
            "linear_ngrams": "both",
        },
        {"family": "linear", "linear_l2": "much", "linear_numbers": "gone"},
    ]
    assert space.starts(donated) == [
        {"family": "linear", "linear_l2": 5.0, "linear_numbers": "standard"},
        {"family": "linear", "linear_l2": 1.0, "linear_numbers": "quantile"},
    ]


def test_null_takes_out_a_family_or_a_parameter():
    space = Space({"linear": {"learner": NewtonLinear(), "parameters": {"l2": None}}, "dnn": None})
    assert space.starts() == [{"family": "linear"}]


@given(st.integers(1, 50), st.integers(1, 500), st.booleans(), st.floats(0, 1))
def test_a_whole_value_is_in_range_and_found_again_at_its_position(low, span, log, position):
    values = Range(low, low + span, log)
    value = values.at(position)
    assert low <= value <= low + span
    assert values.at(values.position(value)) == value


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"parameters": {"l3": 1}}, "unknown linear setting 'l3'"),
        ({"params": {}}, "did you mean 'parameters'"),
        ({"parameters": ["l2"]}, "make parameters a mapping"),
        ({"parameters": {"l2": {"low": 5, "high": 1}}}, "swap low and high"),
        ({"parameters": {"l2": {"low": 0, "high": 1, "log": True}}}, "a low above 0"),
        ({"parameters": {"l2": {"min": 0, "max": 1}}}, "low, high and log"),
        ({"parameters": {"l2": []}}, "no values"),
        ({"parameters": {"l2": [1, -1]}}, "linear_l2 reaches -1"),
        ({"parameters": {"l2": "strong"}}, "give a number"),
        ({"parameters": {"vocabulary": 1.5}}, "give a whole number"),
        ({"parameters": {"ngrams": ["word"]}}, "did you mean 'words'"),
        ({"parameters": {"numbers": "raw"}}, "leaves missing values"),
        ({"parameters": {"keep": 25}}, "at most 1"),
        ({"starts": [{"depth": 3}]}, "unknown linear setting 'depth'"),
        ({"starts": [{"l2": 50}]}, "a start's linear_l2 is not searched"),
        ({"parameters": {"l2": [1, 2]}, "starts": [{"l2": "fifty"}]}, "give a number"),
        ({"parameters": {"numbers": None}, "starts": [{"numbers": "quantil"}]}, "did you mean"),
        ({"learner": "linear"}, "needs a learner"),
    ],
)
def test_a_bad_space_is_refused_at_once(written, message):
    with pytest.raises(InputError, match=message):
        linear_space(**written)
