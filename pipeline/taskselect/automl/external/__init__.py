"""Other AutoML systems in the stand-in's place."""

from taskselect.automl.external.adapter import AdapterSystem
from taskselect.automl.external.command import CommandSystem
from taskselect.automl.external.flaml_system import FlamlSystem

__all__ = ["AdapterSystem", "CommandSystem", "FlamlSystem"]
