"""Which run an Optuna study is: its task, setup and repeat."""

import re
from collections.abc import Mapping

from taskselect.errors import InputError, unknown_name
from taskselect.importers.optuna.study import OptunaStudy
from taskselect.logs import normal_name
from taskselect.logs.schema import SLOT_COLUMNS

_FIELDS = {
    "{task}": "(?P<task>.+{})",
    "{setup}": "(?P<setup>.+{})",
    "{repeat}": r"(?P<repeat>\d+{})",
    "*": ".*{}",
}


class NoRun(Exception):
    """The study does not say which run it is. The message says why."""


class Naming:
    """Each of task, setup and repeat comes from the pattern, an attribute or a constant."""

    def __init__(
        self, pattern: str | None, attributes: Mapping[str, str], constants: Mapping[str, object]
    ) -> None:
        self._pattern = _compiled(pattern or "*")
        self._shortest_first = _compiled(pattern or "*", lazy=True)
        self._attributes = attributes
        self._constants = {role: value for role, value in constants.items() if value is not None}
        roles = [*self._pattern.groupindex, *attributes, *self._constants]
        for role in roles:
            if role not in SLOT_COLUMNS:
                raise unknown_name("part of a run's name", role, SLOT_COLUMNS)
            if roles.count(role) > 1:
                raise InputError(f"two of pattern=, attributes.{role}= and {role}= give the {role}")

    def of(self, study: OptunaStudy) -> dict[str, str]:
        """The task, the setup and, if anything gives it, the repeat."""
        match = self._pattern.fullmatch(study.name)
        if match is None:
            raise NoRun("its name does not fit the pattern")
        found = {role: text for role, text in match.groupdict().items() if text}
        for role, attribute in self._attributes.items():
            if study.attributes.get(attribute) is None:
                raise NoRun(f"it has no attribute {attribute!r}")
            found[role] = study.attributes[attribute]
        parts = {"task": study.name, "setup": study.default_setup, **found, **self._constants}
        return {role: normal_name(str(value)) for role, value in parts.items()}

    def is_ambiguous(self, study: OptunaStudy) -> bool:
        """As `a-b-c` is under `{task}-{setup}`."""
        one, other = (
            pattern.fullmatch(study.name) for pattern in (self._pattern, self._shortest_first)
        )
        return one is not None and other is not None and one.groupdict() != other.groupdict()


def _compiled(pattern: str, lazy: bool = False) -> re.Pattern[str]:
    """A template such as `{task}-{setup}-{repeat}`, or a regular expression with named groups."""
    expression = pattern
    if "(?P<" not in pattern:
        pieces = re.split(r"(\{\w*\}|\*)", pattern)
        for piece in pieces[1::2]:
            if piece not in _FIELDS:
                raise unknown_name("field of the pattern", piece, _FIELDS)
        expression = "".join(
            _FIELDS[piece].format("?" if lazy else "") if piece in _FIELDS else re.escape(piece)
            for piece in pieces
        )
    try:
        return re.compile(expression, re.DOTALL)
    except re.error as error:
        raise InputError(
            f"the pattern {pattern!r} is not valid ({error.msg}); "
            "write it like {task}-{setup}-{repeat}"
        ) from error
