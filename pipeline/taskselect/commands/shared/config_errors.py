"""Hydra's and OmegaConf's errors, as one line each."""

from collections.abc import Iterator
from contextlib import contextmanager

from hydra.errors import HydraException, OverrideParseException
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    KeyValidationError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)
from yaml import YAMLError

from taskselect.errors import InputError


@contextmanager
def as_input_errors(where: str = "") -> Iterator[None]:
    """`where` names the config being read, such as "the setup 'mine'"."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        message = _explain(error)
        raise InputError(f"in {where}: {message}" if where else message) from error


def _explain(error: BaseException) -> str:
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; check its brackets and quotes"
    if isinstance(error, YAMLError):
        return f"bad YAML: {' '.join(str(error).split())}"
    first_line = str(error).strip().partition("\n")[0].rstrip(".:")
    if isinstance(error, OmegaConfBaseException):
        return _explain_option(error, first_line)
    if first_line.startswith("Ambiguous value"):
        return f"{first_line}; add -m to sweep over the values, or give one"
    cause = error.__cause__ or error.__context__
    if isinstance(cause, (OmegaConfBaseException, HydraException, YAMLError)):
        return _explain(cause)
    if isinstance(cause, InputError):
        return str(cause)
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
