"""Self-contained HTML pages from the templates, with users' text escaped."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

PAGE = "index.html"
_TEMPLATES = Environment(
    loader=PackageLoader("taskselect.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def png_address(png: bytes) -> str:
    """A `data:` address for `<img src>`."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
