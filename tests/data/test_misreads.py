import pandas as pd
import pytest

from taskselect.data.columns import misreadings, type_columns

NUMBERS = [str(n) for n in range(100)]
DAYS = pd.date_range("2024-01-01", periods=60)


def check(cells):
    table = pd.DataFrame({"x": list(cells)})
    return "".join(misreadings(table, type_columns(table))) or None


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*NUMBERS, "?", "1O"], "numbers, but '1O'"),
        ([*(f"{n},5" for n in NUMBERS), "?"], "numbers, but '?'"),
        ([*NUMBERS, *(f"({n})" for n in NUMBERS)], "numbers, but '(0)'"),
        ([f"${n}" for n in NUMBERS], "numbers, but '$0'"),
        ([f"{n} %" for n in NUMBERS], "numbers, but '0 %'"),
        (DAYS.strftime("%d/%m/%Y"), "dates, but '01/01/2024'"),
        (DAYS.strftime("%d.%m.%y 08:30"), "dates, but '01.01.24 08:30'"),
        (DAYS.strftime("%d Jan %Y"), "dates, but '01 Jan 2024'"),
        ([f"March {day}, 2024" for day in range(1, 32)], "dates, but 'March 1, 2024'"),
        ([*DAYS.strftime("%Y-%m-%d"), "2024-02-30"], "dates, but '2024-02-30'"),
    ],
)
def test_numbers_and_dates_in_disguise_are_named_with_the_cell(cells, message):
    assert message in check(cells)


@pytest.mark.parametrize(
    "cells",
    [
        [*NUMBERS, *(f"A{n}" for n in NUMBERS)],
        ["1", "2", "3"] * 50 + ["4+"],
        [f"10.0.0.{n}" for n in NUMBERS],
        [f"{n}-{n}9" for n in NUMBERS],
    ],
)
def test_codes_and_ranges_stay_categories(cells):
    assert check(cells) is None
