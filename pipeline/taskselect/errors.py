"""The error that users are meant to see, and words for messages."""

import signal
from collections.abc import Iterable
from difflib import get_close_matches

# Exit statuses. `verdict gate=true` adds its own.
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_NAMES_SHOWN = 8


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


def require_at_least(name: str, value: int, least: int) -> None:
    if value < least:
        raise InputError(f"{name} is {value}; give {least} or more")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_names(names: Iterable[str]) -> str:
    """Quote a few names for a message, and count the rest."""
    names = list(names)
    shown = ", ".join(repr(name) for name in names[:_NAMES_SHOWN])
    hidden = len(names) - _NAMES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt setup, task or the like, with the nearest known name."""
    known = sorted(known)
    if not known:
        return InputError(f"unknown {kind} {name!r}; there is none to choose from")
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"unknown {kind} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?")
    return InputError(f"unknown {kind} {name!r}; choose from {list_names(known)}")


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"


def describe_error(error: BaseException) -> str:
    if isinstance(error, InputError):
        return " ".join(str(error).splitlines())
    if isinstance(error, OSError) and error.strerror:
        place = f" at {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}; put that right and run the command again"
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
