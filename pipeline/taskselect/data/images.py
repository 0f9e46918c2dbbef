"""Columns of images: paths of files, or the files' bytes."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa

from taskselect.errors import InputError

IMAGE_DTYPE = pd.ArrowDtype(pa.large_binary())
_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm")


def holds_images(column: pd.Series) -> bool:
    """Whether a column holds images.

    Args:
        column: Cells as a file gave them.

    Returns:
        True for the bytes of image files, bare or in Hugging Face's records, and their paths.
    """
    cells = [_content(cell) for cell in column.dropna().head(20)]
    return any(isinstance(cell, bytes) and _fault(cell) is None for cell in cells) or (
        bool(cells) and all(isinstance(c, str) and c.lower().endswith(_ENDINGS) for c in cells)
    )


def as_images(column: pd.Series, folder: Path | None) -> pd.api.extensions.ExtensionArray:
    """Read a column's images.

    Args:
        column: Bytes, Hugging Face's records, or paths.
        folder: Where relative paths start. With None, no file is read.

    Returns:
        The bytes of each image's file.
    """
    images: list[bytes | None] = []
    for row, cell in column.items():
        cell = _content(cell)
        if cell is None:
            images.append(None)
            continue
        try:
            image = cell if isinstance(cell, bytes) else (folder / cell).read_bytes()
            fault = _fault(image)
        except OSError as error:
            fault = error.strerror
        if fault:
            raise InputError(f"the column {column.name!r} has no image in row {row}: {fault}")
        images.append(image)
    return pd.array(images, dtype=IMAGE_DTYPE)


def _content(cell: object) -> object:
    if isinstance(cell, dict) and cell.keys() <= {"bytes", "path"}:
        return cell.get("bytes") or cell.get("path")
    return None if cell is pd.NA or isinstance(cell, float) else cell


def _fault(image: bytes) -> str | None:
    from PIL import Image

    try:
        Image.open(io.BytesIO(image)).load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return "it is damaged, or is no image"
    return None
