"""The values that one hyperparameter can take."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from taskselect.automl.system import Value
from taskselect.errors import InputError


@dataclass(frozen=True)
class Range:
    """Numbers between two bounds, which are included. They are whole if the bounds are `int`."""

    low: float
    high: float
    log: bool = False

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int)

    def at(self, position: float) -> Value:
        """The value at a position from 0 to 1."""
        low, high = self._ends
        value = low + position * (high - low)
        return self.nearest(math.exp(value) if self.log else value, self.low)

    def position(self, value: Any) -> float:
        low, high = self._ends
        return ((math.log(value) if self.log else value) - low) / (high - low)

    def nearest(self, value: Any, otherwise: Value) -> Value:
        if not _is_number(value):
            return otherwise
        clipped = min(max(value, self.low), self.high)
        return round(clipped) if self.whole else float(clipped)

    def levels(self, count: int) -> list[Value]:
        """Evenly spread values: the middles of `count` equal parts."""
        return list(dict.fromkeys(self.at((index + 0.5) / count) for index in range(count)))

    @property
    def extremes(self) -> Sequence[Value]:
        return self.low, self.high

    @property
    def _ends(self) -> tuple[float, float]:
        margin = 0.5 if self.whole else 0  # so that a bound is drawn as often as its neighbour
        low, high = self.low - margin, self.high + margin
        return (math.log(low), math.log(high)) if self.log else (low, high)


@dataclass(frozen=True)
class Choice:
    """One of a few values, in no order."""

    values: tuple[Value, ...]

    def at(self, position: float) -> Value:
        return self.values[min(int(position * len(self.values)), len(self.values) - 1)]

    def position(self, value: Any) -> float:
        return (self.values.index(value) + 0.5) / len(self.values)

    def nearest(self, value: Any, otherwise: Value) -> Value:
        return self.values[self.values.index(value)] if value in self.values else otherwise

    def levels(self, count: int) -> list[Value]:
        return list(self.values)

    @property
    def extremes(self) -> Sequence[Value]:
        return self.values


Parameter = Range | Choice


def parse_parameter(name: str, written: Any, default: Value) -> Parameter:
    """Read `{low, high, log}`, a list of choices or one value, as the type of `default`."""
    if not isinstance(written, Mapping):
        values = written if isinstance(written, list | tuple) else [written]
        if not values:
            raise InputError(f"{name} has no values; list at least one")
        return Choice(tuple(dict.fromkeys(_typed(name, value, default) for value in values)))
    if not {"low", "high"} <= set(written) <= {"low", "high", "log"} or not _is_number(default):
        raise InputError(
            f"{name} is {dict(written)}; give a value, a list or, for a number, low, high and log"
        )
    low, high = (_typed(name, written[end], default) for end in ("low", "high"))
    log = _typed(f"{name}.log", written.get("log", False), False)
    if low > high:
        raise InputError(f"{name} runs from {low} down to {high}; swap low and high")
    if log and low <= 0:
        raise InputError(f"{name} starts at {low} on a log scale; give a low above 0")
    return Choice((low,)) if low == high else Range(low, high, log)


def _typed(name: str, value: Any, default: Value) -> Any:
    kind = type(default)
    if kind in (int, float) and _is_number(value) and kind(value) == value:
        return kind(value)
    if kind in (str, bool) and type(value) is kind:
        return value
    wanted = {int: "a whole number", float: "a number", str: "a name", bool: "true or false"}
    raise InputError(f"{name} has the value {value!r}; give {wanted[kind]}")


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    return is_real and math.isfinite(value)
