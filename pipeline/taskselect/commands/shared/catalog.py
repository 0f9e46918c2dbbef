"""Setups and filters by name, from the package's `conf/` and the user's config folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra import compose
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.utils import instantiate
from omegaconf import OmegaConf

from taskselect.commands.shared.config_errors import as_input_errors
from taskselect.errors import InputError, unknown_name

if TYPE_CHECKING:
    from taskselect.method.filters.base import Filter
    from taskselect.method.filters.oracle import Oracle

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel holds conf/ inside the package; a checkout has it at the top level.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def choices(group: str) -> list[str]:
    return GlobalHydra.instance().config_loader().get_group_options(group)


def check_choices(group: str, names: Sequence[str]) -> None:
    known = choices(group)
    for name in names:
        if name not in known:
            raise unknown_name(group, name, known)


def definitions(
    group: str, names: Sequence[str], context: dict[str, Any] | None = None
) -> dict[str, dict[str, Any]]:
    """The named configs of a group, with `${...}` resolved against `context`."""
    check_choices(group, names)
    slots = {name: f"_{group}{position}" for position, name in enumerate(names)}
    defaults = [{f"{group}@{slot}": name} for name, slot in slots.items()]
    ConfigStore.instance().store("chosen", {"defaults": defaults})
    with as_input_errors():
        composed = compose("chosen")
    together = OmegaConf.merge(context or {}, composed)
    resolved: dict[str, Any] = {}
    for name, slot in slots.items():
        with as_input_errors(f"the {group} {name!r}"):
            resolved[name] = OmegaConf.to_object(OmegaConf.select(together, slot))
    return resolved


def build(definition: Any, kinds: tuple[type, ...], where: str) -> Any:
    """The object that a `_target_` node describes."""
    with as_input_errors(where):
        built = instantiate(definition, _convert_="all")
    if not isinstance(built, kinds):
        base = f"{kinds[0].__module__}.{kinds[0].__name__}"
        raise InputError(f"in {where}: _target_ must name a subclass of {base}")
    return built


def load_filters(names: Sequence[str]) -> "dict[str, Filter | Oracle]":
    return build_filters(definitions("filter", names))


def build_filters(found: dict[str, dict[str, Any]]) -> "dict[str, Filter | Oracle]":
    from taskselect.method.filters.base import Filter
    from taskselect.method.filters.oracle import Oracle

    return {
        name: build(definition, (Filter, Oracle), f"the filter {name!r}")
        for name, definition in found.items()
    }


def load_filter(name: str) -> "Filter":
    """A filter that can serve production, which the oracle cannot."""
    from taskselect.method.filters.oracle import refuse_oracle

    return refuse_oracle(load_filters([name])[name])
