"""Options that map the user's own names to values."""

from collections.abc import Iterable

from taskselect.errors import InputError


def as_mapping(option: str, items: Iterable[str]) -> dict[str, str]:
    """From `option=[NAME=VALUE,...]`. As Hydra's keys, names could hold no dot, space or accent."""
    mapping: dict[str, str] = {}
    for item in items:
        name, _, value = map(str.strip, item.partition("="))
        if not name or not value:
            raise InputError(f"{item!r} in {option}= is no pair; write {option}=[NAME=VALUE,...]")
        if mapping.setdefault(name, value) != value:
            raise InputError(f"{option}= has two values for {name!r}; give one")
    return mapping
