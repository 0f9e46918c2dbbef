"""Objects from the config groups, shipped or the user's, and a config's errors as one line."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from hydra import compose
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, OverrideParseException
from hydra.utils import instantiate
from omegaconf import OmegaConf
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    KeyValidationError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)
from yaml import YAMLError

from taskselect.errors import InputError, unknown_name

if TYPE_CHECKING:
    from taskselect.method.filters.base import Filter
    from taskselect.method.filters.references import Oracle


def choices(group: str) -> list[str]:
    # Without the slash, a group that shares its name with an option would not be found.
    """List a config group, inside `using_hydra`.

    Args:
        group: Its folder, such as "setup".

    Returns:
        The names of the shipped files and of the user's.
    """
    return GlobalHydra.instance().config_loader().get_group_options(f"{group}/")


def check_choices(group: str, names: Sequence[str]) -> None:
    """Refuse a name that a config group lacks.

    Args:
        group: Its folder.
        names: What was given.
    """
    known = choices(group)
    for name in names:
        if name not in known:
            raise unknown_name(group, name, known)


def definitions(
    group: str, names: Sequence[str], context: dict[str, Any] | None = None
) -> dict[str, dict[str, Any]]:
    """Compose some files of a config group.

    Args:
        group: Its folder.
        names: The files.
        context: What their `${...}` may refer to.

    Returns:
        Each file's content, resolved, by its name.
    """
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
    """Make the object that a `_target_` node describes.

    Args:
        definition: The node.
        kinds: The classes that the object may be of.
        where: For messages, such as "the setup 'mine'".

    Returns:
        The object.

    Example:
        >>> build({"_target_": "fractions.Fraction", "numerator": 3}, (object,), "an example")
        Fraction(3, 1)
    """
    with as_input_errors(where):
        built = instantiate(definition, _convert_="all")
    if not isinstance(built, kinds):
        base = f"{kinds[0].__module__}.{kinds[0].__name__}"
        raise InputError(f"in {where}: _target_ must name a subclass of {base}")
    return built


def filter_definitions(
    names: Sequence[str], options: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Read filters' files, and apply the options given for them.

    Args:
        names: The filters.
        options: By filter, the values that replace or add to those of its file.

    Returns:
        Each filter's `_target_` and arguments.
    """
    found = definitions("filter", names)
    for name, given in options.items():
        if name not in found:
            raise InputError(f"filter_options names {name!r}, which is not in use; add that filter")
        for key, value in given.items():
            usual = found[name].get(key)
            kinds = {float if type(one) is int else type(one) for one in (usual, value)}
            if len(kinds - {type(None)}) > 1:
                raise InputError(
                    f"filter_options.{name}.{key} is {value!r}; give a value like {usual!r}"
                )
        found[name] |= given
    return found


def load_descriptors(names: Sequence[str]) -> dict[str, Callable[..., Any]]:
    """Find descriptors by the names of their files.

    Args:
        names: Of files under `descriptor/`, each with a function as `_target_`.

    Returns:
        The functions by name, with the files' other keys as their arguments.
    """
    found = {}
    for name, definition in (definitions("descriptor", names) if names else {}).items():
        if "_target_" not in definition:
            raise InputError(f"in the descriptor {name!r}: _target_ must name a function")
        with as_input_errors(f"the descriptor {name!r}"):
            found[name] = instantiate(definition, _convert_="all", _partial_=True)
    return found


def load_filters(
    names: Sequence[str], options: dict[str, dict[str, Any]]
) -> "dict[str, Filter | Oracle]":
    """Make filters from their files.

    Args:
        names: The filters.
        options: By filter, the values that replace or add to those of its file.

    Returns:
        The filters by name.
    """
    return build_filters(filter_definitions(names, options))


def build_filters(found: dict[str, dict[str, Any]]) -> "dict[str, Filter | Oracle]":
    """Make filters from their definitions.

    Args:
        found: As `filter_definitions` gives them.

    Returns:
        The filters by name.
    """
    from taskselect.method.filters.base import Filter
    from taskselect.method.filters.references import Oracle

    return {
        name: build(definition, (Filter, Oracle), f"the filter {name!r}")
        for name, definition in found.items()
    }


def load_filter(name: str, options: dict[str, dict[str, Any]]) -> "Filter":
    """Make a filter that can serve production, which the oracle cannot.

    Args:
        name: The filter.
        options: By filter, the values that replace or add to those of its file.

    Returns:
        The filter.
    """
    from taskselect.method.filters.references import refuse_oracle

    return refuse_oracle(load_filters([name], options)[name])


@contextmanager
def as_input_errors(where: str = "", also: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn the errors of Hydra, OmegaConf and YAML into one line each.

    Args:
        where: The config being read, such as "the setup 'mine'".
        also: More classes of error to take for bad input.
    """
    kinds: tuple[type[Exception], ...] = (HydraException, OmegaConfBaseException, YAMLError)
    try:
        yield
    except kinds + also as error:
        message = _explain(error)
        raise InputError(f"in {where}: {message}" if where else message) from error


def _explain(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; check its brackets and quotes"
    if isinstance(error, YAMLError):
        return "bad YAML: " + re.sub(r'"<[a-z ]+>", ', "", " ".join(str(error).split()))
    first_line = str(error).strip().partition("\n")[0].rstrip(".:") or repr(error)
    if isinstance(error, OmegaConfBaseException):
        return _explain_option(error, first_line)
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}; add -m to sweep over the values, or give one"
    cause = error.__cause__ or error.__context__
    if isinstance(cause, (OmegaConfBaseException, HydraException, YAMLError, InputError)):
        return _explain(cause)
    detail = f" ({' '.join(str(cause).split())})" if cause else ""
    return f"{first_line}{detail}; correct the config"


def _explain_option(error: OmegaConfBaseException, first_line: str) -> str:
    key = error.full_key or error.key
    if isinstance(error, MissingMandatoryValue):
        return f"the option {key} is required; give {key}=..."
    if isinstance(error, KeyValidationError):
        return f"YAML does not read the name at {key} as text; put it in quotes"
    if not isinstance(error, (ConfigKeyError, ConfigAttributeError)):
        return f"bad value for {key or 'an option'}: {first_line}; correct it"
    return f"unknown option {key!r}; check its spelling"
