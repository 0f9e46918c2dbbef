"""The shipped YAML files, built as a study builds them."""

from functools import cache

from hydra import initialize_config_dir

from taskselect.automl import System
from taskselect.commands.shared.catalog import build, definitions
from taskselect.files import CONF


def shipped(group):
    return sorted(file.stem for file in (CONF / group).glob("*.yaml"))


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
