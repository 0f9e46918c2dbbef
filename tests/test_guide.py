"""The guide's very commands, and the API page's very code, on the example that ships with them."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[1] / "docs"


def code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def without_numbers(text):
    """They move with the versions of the numerical libraries."""
    return re.sub(r"\d+(\.\d+)?", "#", text)


def follow(page, cli):
    for language, code in code_blocks(page):
        if language == "sh":
            for line in (
                code.replace("\\\n", "").replace("[python,", f"[{sys.executable},").splitlines()
            ):
                program, *arguments = shlex.split(line)
                result = cli(*arguments)
                assert (program, result.status) == ("taskselect", 0), result.err
        elif language == "text":
            assert without_numbers(code.strip()) in without_numbers(result.out)


@pytest.fixture
def example(tmp_path, cli):
    shutil.copytree(DOCS / "example", tmp_path, dirs_exist_ok=True)


@pytest.mark.slow
@pytest.mark.usefixtures("example")
def test_the_guides_commands_print_what_it_shows(cli):
    follow("guide.md", cli)
    assert Path("comment.md").read_text().startswith("### Ship: about")
    assert "pr-128" in Path("verdict.html").read_text()
    assert Path("policy.yaml").read_text() in (DOCS / "guide.md").read_text()


@pytest.mark.slow
@pytest.mark.usefixtures("example")
def test_the_commands_of_a_fixed_plan_print_what_its_page_shows(cli):
    _, importing = code_blocks("guide.md")[0]
    assert cli(*shlex.split(importing.replace("\\\n", ""))[1:]).status == 0
    follow("verdict.md", cli)
    assert Path("comment.md").read_text().startswith("### Ship: about")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_guides_workflow():
    (workflow,) = [code for _, code in code_blocks("guide.md") if "jobs:" in code]
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)


@pytest.mark.slow
def test_the_api_pages_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DOCS / "example", tmp_path / "example"))
    names = {}
    for _, code in code_blocks("api.md"):
        exec(code, names)
    assert names["result"].decision == "ship"


def test_the_example_is_what_its_script_writes(tmp_path):
    runpy.run_path(DOCS / "example/make_example.py")["write_example"](tmp_path)
    shipped = sorted((DOCS / "example").glob("*.csv"))
    assert [path.name for path in shipped] == sorted(path.name for path in tmp_path.iterdir())
    for path in shipped:
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(tmp_path / path.name))
