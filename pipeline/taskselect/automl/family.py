"""One branch of the search space: a learner and the settings of it that are searched."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from taskselect.automl.features.encoding import NEEDS, Encoding
from taskselect.automl.learners.base import Learner
from taskselect.automl.parameters import Parameter, parse_parameter
from taskselect.automl.system import Params, Value
from taskselect.errors import InputError, unknown_name

ROOT = "family"
_KEYS = ("learner", "parameters", "starts")


@dataclass(frozen=True)
class Family:
    """In a configuration, the setting `leaves` of the family `x` is the parameter `x_leaves`."""

    name: str
    learner: Learner
    searched: Mapping[str, Parameter]  # by the setting's name
    starts: tuple[Mapping[str, Value], ...]  # settings to try first, over the learner's defaults

    @classmethod
    def parse(cls, name: str, written: Any) -> "Family":
        """Read a family as a space's YAML file gives it."""
        if not isinstance(written, Mapping) or not isinstance(written.get("learner"), Learner):
            raise InputError(f"the family {name!r} needs a learner; name a Learner by _target_")
        for key in written:
            if key not in _KEYS:
                raise unknown_name(f"key of the family {name!r}:", key, _KEYS)
        learner = written["learner"]
        parameters, starts = written.get("parameters") or {}, written.get("starts") or [{}]
        if not isinstance(starts, list) or not all(
            isinstance(part, Mapping) for part in (parameters, *starts)
        ):
            raise InputError(
                f"in the family {name!r}, make parameters a mapping and starts a list of mappings"
            )
        for setting in (setting for part in (parameters, *starts) for setting in part):
            if setting not in learner.defaults:
                raise unknown_name(f"{name} setting", setting, learner.defaults)
        searched = {
            setting: parse_parameter(_full_name(name, setting), values, learner.defaults[setting])
            for setting, values in parameters.items()
            if values is not None
        }
        for start in starts:
            _check_start(name, learner, start, parameters)
        return cls(name, learner, searched, tuple(starts))

    def __post_init__(self) -> None:
        for setting, parameter in self.searched.items():
            _check_values(_full_name(self.name, setting), self.learner, setting, parameter)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {_full_name(self.name, setting): values for setting, values in self.searched.items()}

    def on_task(self, traits: Collection[str]) -> "Family":
        """Without the feature choices that make no difference on such a task."""
        return self._only([s for s in self.searched if s not in NEEDS or NEEDS[s] in traits])

    def with_learner(self, learner: Learner) -> "Family":
        """The same family from another learner, less the settings that it lacks."""
        return replace(self._only(learner.defaults), learner=learner)

    def nearest(self, params: Mapping[str, Any]) -> Params:
        """The configuration of this family that is most like one from anywhere else."""
        found: Params = {ROOT: self.name}
        for setting, values in self.searched.items():
            name = _full_name(self.name, setting)
            usual = values.nearest(self.learner.defaults[setting], values.at(0))
            found[name] = values.nearest(params.get(name), usual)
        return found

    def start_configurations(self) -> list[Params]:
        return [
            self.nearest(
                {_full_name(self.name, setting): value for setting, value in start.items()}
            )
            for start in self.starts
        ]

    def settings(self, params: Params) -> dict[str, Any]:
        """All that the learner needs to train a configuration."""
        chosen = {setting: params[_full_name(self.name, setting)] for setting in self.searched}
        return {**self.learner.defaults, **chosen}

    def _only(self, settings: Collection[str]) -> "Family":
        kept = {name: values for name, values in self.searched.items() if name in settings}
        return replace(self, searched=kept)


def _full_name(family: str, setting: str) -> str:
    return f"{family}_{setting}"


def _check_start(
    family: str, learner: Learner, start: Mapping[str, Any], parameters: Collection[str]
) -> None:
    for setting, value in start.items():
        name = f"a start's {_full_name(family, setting)}"
        if setting not in parameters:
            raise InputError(f"{name} is not searched; give its value under parameters")
        _check_values(
            name, learner, setting, parse_parameter(name, [value], learner.defaults[setting])
        )


def _check_values(name: str, learner: Learner, setting: str, parameter: Parameter) -> None:
    for value in parameter.extremes:
        learner.check(name, setting, value)
        Encoding.among({setting: value})
