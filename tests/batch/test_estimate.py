import pytest

from taskselect.automl.system import Budget
from taskselect.batch.durations import format_duration, parse_duration
from taskselect.batch.estimate import Estimate
from taskselect.batch.outcome import Outcome, Status
from taskselect.batch.survey import preview
from taskselect.errors import InputError
from tests.batch.studies import Inline, fake_setup


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("8h", 28800), ("1h30m", 5400), ("1.5 H", 5400), ("90 min", 5400), (" 2 days 1s", 172801)],
)
def test_a_duration_is_read_as_people_write_it(text, seconds):
    assert parse_duration(text, "stop_after") == seconds


@pytest.mark.parametrize("text", ["8", "", "0s", "-1h", "1h30", "08:00", "1,5h", "2 months", "5ms"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(InputError, match="stop_after"):
        parse_duration(text, "stop_after")


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.2, "1 s"), (99, "99 s"), (600, "10 min"), (7199, "2 h 00 min")]
)
def test_a_duration_is_shown_in_a_fitting_unit(seconds, text):
    assert format_duration(seconds) == text


def test_before_any_run_the_estimate_is_the_budgets(make_batch):
    setups = [fake_setup("baseline"), fake_setup("5x", budget_factor=5)]
    estimate = Estimate(preview(make_batch(*setups, budget=Budget(seconds=100))).ledger)
    assert estimate.seconds_left(workers=2) == pytest.approx(8 * 600 / 2, rel=0.01)
    assert estimate.seconds_left(workers=1000) == pytest.approx(500, rel=0.01)


def test_later_it_is_what_each_task_took_without_its_encoding(make_batch, run, fetched):
    def take_time(job):
        seconds = 100 if job.fingerprint == fetched.tasks[0].fingerprint else 10
        return Outcome(Status.OK, 0.5, prepare_seconds=500, wall_seconds=500 + seconds)

    run(make_batch(fake_setup("baseline"), repeats=1), Inline(before=take_time))
    ledger = preview(make_batch(fake_setup("baseline"), repeats=3)).ledger
    assert Estimate(ledger).seconds_left(workers=1) == pytest.approx(2 * 130)


def test_runs_that_are_reused_or_given_up_are_no_longer_waited_for(make_batch):
    ledger = preview(make_batch(fake_setup("baseline"), fake_setup("broken"))).ledger
    estimate = Estimate(ledger)
    slots = {slot.setup: slot for slot in ledger.missing}
    estimate.skip(slots["baseline"])
    estimate.drop("broken")
    estimate.skip(slots["broken"])
    assert estimate.runs_left == 7
