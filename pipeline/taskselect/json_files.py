"""JSON files, which people may have opened and saved again."""

import json
from pathlib import Path
from typing import Any, Literal

import msgspec

from taskselect.files import replacing


def read_json(path: Path) -> Any:
    """Raises ValueError for what is no JSON. This reader knows UTF-16 and byte-order marks."""
    try:
        return json.loads(path.read_bytes())
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def json_bytes(value: Any, order: Literal["deterministic"] | None = None) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value, order=order)) + b"\n"


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(json_bytes(value))
