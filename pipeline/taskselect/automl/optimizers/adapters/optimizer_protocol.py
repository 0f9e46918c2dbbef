"""An optimizer's side of its talk with the stand-in, in lines of JSON.

The adapters beside this file run in their own environments, so they import nothing of taskselect.
"""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Point = dict[str, float]


@dataclass(frozen=True)
class Search:
    """What an adapter minimises.

    A point gives the index of its family under `root`, and that family's parameters. A choice is
    given by its index too, so a point holds only numbers.

    Args:
        root: The name under which a point gives its family.
        families: For each, its parameters by name: `{choices}` with their number, or
            `{low, high, log, whole}`.
        tried: The points that have been evaluated, each with its loss.
        seed: The source of all randomness.
        evaluate: Gives a point's loss, or None if it failed or was skipped. Once the budget is
            spent, the process ends within this call.
    """

    root: str
    families: list[dict[str, dict[str, Any]]]
    tried: list[tuple[Point, float | None]]
    seed: int
    evaluate: Callable[[Point], float | None]


def serve(minimize: Callable[..., None]) -> None:
    """Do one search for the process that started this one.

    Args:
        minimize: Takes a `Search` and the optimizer's options. It returns only if it has nothing
            left to propose.
    """
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # what a library prints is no reply

    def exchange(reply: object) -> Any:
        print(json.dumps(reply), file=replies, flush=True)
        if not (line := sys.stdin.readline()):
            sys.exit()
        return json.loads(line)

    request = exchange("ready")
    options = request.pop("options")
    minimize(Search(**request, evaluate=exchange), **options)
    exchange(None)
