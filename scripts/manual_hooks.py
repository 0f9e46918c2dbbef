"""MkDocs hooks: the reference of the commands and of the API, made from the source."""

import griffe

import taskselect
from taskselect.commands.launching.registry import COMMANDS, Command
from taskselect.commands.launching.usage import usage


def on_page_markdown(markdown: str, **_: object) -> str:
    helps = [f"## {name}\n\n```text\n{usage(Command(name))}\n```" for name in COMMANDS]
    docstrings = ["## Reference", *(f"::: taskselect.{name}" for name in taskselect.__all__)]
    markdown = markdown.replace("<!-- the help of every command -->", "\n\n".join(helps))
    return markdown.replace("<!-- the docstring of every name -->", "\n\n".join(docstrings))


class Doctests(griffe.Extension):
    """Griffe shows a doctest as code only under the plural heading."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = obj.docstring.value.replace("\nExample:\n", "\nExamples:\n")
