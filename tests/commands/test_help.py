"""`--help` explains every option, and ends with examples that work."""

import inspect
import re
import shlex

import pytest
from hydra.types import RunMode

from taskselect.commands import launching
from taskselect.commands.shared.options import declared

COMMANDS = [launching.Command(name) for name in (None, *launching.COMMANDS)]


@pytest.mark.parametrize("command", COMMANDS[1:], ids=lambda command: command.name)
def test_help_explains_every_option_with_its_choices(cli, command):
    shown = " ".join(cli(command.name, "--help").out.split())
    for name, field, _ in declared(command.module.Options()):
        assert field.metadata.get("meaning"), f"declare {name} with option()"
        if field.metadata["meaning"] in shown or not command.of_study:
            assert " ".join(field.metadata["meaning"].split()) in shown
            assert ", ".join(field.metadata["choices"]) in shown


def test_each_option_of_a_study_is_explained_by_one_of_its_commands(cli):
    shown = "".join(cli(name, "--help").out for name in ("fetch", "run", "sweep"))
    for name, _, _ in declared(launching.Command("run").module.Options()):
        assert re.search(rf"^  {re.escape(name)}(=|$)", shown, re.MULTILINE), name


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(one, marks=[pytest.mark.slow] * one.of_study, id=str(one.name))
        for one in COMMANDS
    ],
)
def test_help_ends_with_examples_that_hydra_accepts(command):
    _, _, examples = inspect.getdoc(command.module).partition("\nExample:\n")
    assert examples
    assert launching.usage(command).endswith(examples)
    start = ["taskselect", *filter(None, [command.name])]
    lines = [shlex.split(line, comments=True) for line in examples.replace("\\\n", "").splitlines()]
    own = [words[len(start) :] for words in lines if words[: len(start)] == start]
    assert own
    for words in own:
        line = launching.CommandLine(command, [word for word in words if word != "-m"])
        with launching.using_hydra(line):
            config = launching.compose(line, RunMode.MULTIRUN if "-m" in words else RunMode.RUN)
            launching.options_of(launching.job_config(config), line.invocation)


def test_a_stages_help_names_the_studies_and_only_its_own_options(cli):
    run, sweep = (" ".join(cli(name, "--help").out.split()) for name in ("run", "sweep"))
    assert all("demo, overnight, reference, table2" in text for text in (run, sweep))
    assert ("workers" in run, "n_partitions" in run) == (True, False)
    assert ("workers" in sweep, "n_partitions" in sweep) == (False, True)
