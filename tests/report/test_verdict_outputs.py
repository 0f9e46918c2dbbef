import base64
import re
from html.parser import HTMLParser

import pytest

from taskselect import to_html, to_markdown, verdict
from taskselect.report.verdict.text import to_terminal
from tests.decision.verdict_examples import FAILED, noisy_runs, runs_of

NAMES = ["<script>", "a|b", "=1+1", "[x](y)", "*a* _b_ `c`", "$\\x$", "@all", "数据", "a\n\x1b[2J"]


@pytest.fixture(scope="module")
def hostile():
    setups = {"<i>": {name: [1] for name in NAMES}, "<u>": {name: [FAILED] for name in NAMES}}
    return verdict(runs_of(**setups), "<i>", "<u>")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_names_stay_text_on_a_page_that_needs_no_other_file(hostile):
    page = Page(to_html(hostile))
    assert not {"script", "i", "u"} & {tag for tag, _ in page.tags}
    assert set(NAMES) <= set(page.texts)
    (image,) = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert base64.b64decode(image.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")


def test_names_stay_text_in_markdown(hostile):
    text = to_markdown(hostile)
    assert set(re.findall(r"</?(\w+)", text)) == {"details", "summary"}
    rows = [re.split(r"(?<!\\)\|", line) for line in text.splitlines() if line.startswith("|")]
    assert [len(row) for row in rows] == [8] * (len(NAMES) + 2)
    escaped = {r"a\|b", "&lt;script&gt;", r"\[x\](y)", r"\*a\* \_b\_ \`c\`", r"\$\\x\$", "=1+1"}
    assert escaped <= {row[1].strip() for row in rows}
    assert "@all" not in text


def test_names_cannot_steer_a_terminal(hostile):
    assert r"a\n\x1b[2J" in to_terminal(hostile)
    assert "\x1b" not in to_terminal(hostile)


@pytest.mark.parametrize(
    ("effect", "options", "headline"),
    [
        (3, {}, "SHIP: new is better than old"),
        (-3, {}, "HOLD: new is worse than old"),
        (0, {}, "INCONCLUSIVE: the runs do not show whether new is better than old"),
        (0, {"margin": 0.03}, "SHIP: new is no worse than old, given a margin of 0.03"),
        (-6, {"margin": 0.03}, "HOLD: new is worse than old, given a margin of 0.03"),
        (0, {"margin": -0.03}, "HOLD: new is not better than old by more than 0.03"),
        (-3, {"ties": "strict"}, "HOLD: new is not better than old"),
    ],
)
def test_the_wording_follows_the_verdict(effect, options, headline):
    text = to_terminal(verdict(noisy_runs([effect] * 8), "old", "new", **options))
    assert headline in text.splitlines()


def test_a_blocked_change_says_why_and_its_task_comes_first():
    runs = noisy_runs([4] * 12)
    runs.loc[runs.index[-1], "quality"] = FAILED
    lines = to_terminal(verdict(runs, "old", "new")).splitlines()
    assert lines[2].split()[:5] == ["t11", "5", "/", "5", "80%"]
    assert "INCONCLUSIVE: new scores well against old, but is blocked" in lines
    assert lines[-1].startswith("Blocks ship: new failures on 't11'")


def test_many_tasks_still_fit_a_comment_and_the_page_has_them_all():
    runs = noisy_runs([1] * 500, repeats=1)
    found = verdict(runs.assign(task=runs["task"] + "x" * 300), "old", "new")
    assert len(to_markdown(found)) < 65_536
    assert "300 more tasks" in to_markdown(found)
    assert to_html(found).count("<tr>") == 501
