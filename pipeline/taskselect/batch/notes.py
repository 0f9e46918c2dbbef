"""A batch's lines on standard error, which leave its progress bar whole."""

import sys
from contextlib import suppress

from tqdm import tqdm


def note(text: str) -> None:
    with suppress(OSError):  # a batch outlasts the terminal that started it
        tqdm.write(text, file=sys.stderr)
