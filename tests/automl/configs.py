"""The shipped YAML files, built as a study builds them."""

from functools import cache

import pytest
from hydra import initialize_config_dir

from taskselect.automl import System
from taskselect.commands.shared.catalog import build, definitions
from taskselect.files import CONF


def shipped(group):
    """As a test's parameters. Those with requirements run under `-m environments`."""
    return [
        pytest.param(file.stem, marks=pytest.mark.environments)
        if "requirements:" in file.read_text(encoding="utf-8")
        else file.stem
        for file in sorted((CONF / group).glob("*.yaml"))
    ]


@cache
def definition(group, name, optimizer="tpe"):
    context = {}
    if group == "setup":
        context = {
            "optimizer": definition("optimizer", optimizer),
            "space": definition("space", "full"),
        }
    with initialize_config_dir(str(CONF), version_base=None):
        return definitions(group, [name], context)[name]


def load(group, name):
    return build(definition(group, name), (object,), name)


@cache
def load_system(setup="baseline", optimizer="tpe"):
    return build(definition("setup", setup, optimizer)["system"], (System,), setup)
