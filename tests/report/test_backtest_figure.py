from itertools import pairwise

import pandas as pd
import pytest
from matplotlib.layout_engine import ConstrainedLayoutEngine

from taskselect.evaluation.backtest import Recommendation
from taskselect.report.backtest.figure import backtest_figure, save_backtest_figure
from taskselect.report.style import styled


def table(filters, lengths, shifted=True, loss=0.1):
    rows = [(name, length, length) for length in lengths for name in filters]
    return pd.DataFrame(rows, columns=["filter", "length", "n_tasks"]).assign(
        shifted=shifted, excess_loss=loss, coverage=0.9, decided=0.5, verdicts=6
    )


@pytest.mark.slow
@pytest.mark.parametrize("lengths", [[2, 4, 8, 16], range(1, 21), [2, 4, 8, 9]])
def test_the_lengths_labels_do_not_overlap(lengths):
    with styled():
        figure = backtest_figure(table(["random"], lengths), Recommendation("random", 2, True))
        figure.draw_without_rendering()
    for axes in figure.axes:
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert len(boxes) >= 3
        assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_the_legend_has_every_filter_and_marks_one_that_missed_changes():
    results = pd.concat([table(["_mine", "all"], [2, 4], False), table(["all"], [2, 4])])
    (legend,) = backtest_figure(results, None).legends
    assert [text.get_text() for text in legend.get_texts()] == ["_mine (partial)", "all"]


def test_no_loss_on_one_task_reads_as_such():
    axes = backtest_figure(table(["random"], [1], loss=0.0), None).axes[0]
    assert axes.get_xlim()[0] == 0
    assert axes.get_yticklabels()[0].get_text() == "random, 1 task"


@pytest.mark.slow
def test_the_png_and_the_pdf_share_one_layout(tmp_path, monkeypatch):
    layouts = []
    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", layouts.append)
    save_backtest_figure(table(["random"], [2, 4]), None, tmp_path)
    assert len(layouts) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_an_odd_name_warns_of_nothing_and_stays_text(tmp_path):
    save_backtest_figure(table(["=$名,"], [2, 4]), Recommendation("=$名,", None, True), tmp_path)
    assert set(pd.read_csv(tmp_path / "backtest.csv")["filter"]) == {"'=$名,"}
