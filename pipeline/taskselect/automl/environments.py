"""Python environments for the parts of a setup that cannot share ours. uv builds them."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from packaging.requirements import InvalidRequirement, Requirement

from taskselect.automl.children import start_child
from taskselect.errors import InputError, describe_exit, list_names
from taskselect.files import make_writable_folder, write_text

_PYTHON = "python=="
_OUR_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_LONGEST_REASON = 500


class Environment:
    """A virtual environment, built once for each set of versions in a cache of the user's.

    Keep it as an attribute anywhere in a system. A batch then fixes its versions, builds it before
    the first run and on every worker, and puts the versions in the runs' keys and in the log.

    Args:
        requirements: As pip takes them, such as `lightgbm==3.3.5`.
        python: A version such as "3.9". By default it is that of the Python which resolves them.

    Attributes:
        requirements: Sorted, after `python==3.9` if a Python was named.
        versions: The Python and every package, as `name==version`; None until they are resolved.

    Example:
        >>> Environment(["pandas", "flaml==1.2.4"], python="3.9").requirements
        ['python==3.9', 'flaml==1.2.4', 'pandas']
    """

    def __init__(self, requirements: Sequence[str], python: str | None = None) -> None:
        if isinstance(requirements, str) or not isinstance(requirements, Sequence):
            raise InputError(f"requirements is {requirements!r}; give a list, such as [flaml==2.3]")
        if python is not None and not (type(python) is str and re.fullmatch(r"3(\.\d+)+", python)):
            raise InputError(f'python is {python!r}; give a version in quotes, such as "3.10"')
        named = [_PYTHON + python] if python else []
        self.requirements = [*named, *sorted(set(map(_checked, requirements)))]
        self.versions: list[str] | None = None

    @classmethod
    def if_given(
        cls, requirements: Sequence[str] | None, python: str | None
    ) -> "Environment | None":
        """Make an environment from two options that a setup may leave out.

        Args:
            requirements: As for the constructor, or None.
            python: Likewise.

        Returns:
            The environment, or None if both are.
        """
        if requirements is None and python is None:
            return None
        return cls([] if requirements is None else requirements, python)

    def resolve(self) -> list[str]:
        """Fix the versions, without installing any. The same requirements keep their first answer.

        Returns:
            The attribute `versions`.
        """
        if self.versions is None:
            file = self._versions_file
            with _turn_at(file):
                if not file.exists():
                    python, wanted = _python_and_packages(self.requirements)
                    command = ["pip", "compile", "-", "--no-header", "--no-annotate"]
                    found = self._uv("resolve", [*command, *_python_option(python)], wanted)
                    write_text(file, f"{_PYTHON}{python}\n{found}")
                self.versions = file.read_text(encoding="utf-8").splitlines()
        return self.versions

    def build(self, announce: Callable[[], None] = lambda: None) -> Path:
        """Install the versions, unless that has been done. Others who build it meanwhile wait.

        Args:
            announce: Called first if there is anything to do, which may take minutes.

        Returns:
            The environment's Python.
        """
        folder = cache_folder() / _name_of(self.resolve())
        python = folder / "bin" / "python"  # a link, which breaks if its Python is uninstalled
        if not python.exists():
            _find_uv()
            announce()
            with _turn_at(folder):
                if not python.exists():
                    self._install(folder)
        return python

    def variables(self) -> dict[str, str]:
        """Return our environment variables, with this environment built and activated."""
        scripts = self.build().parent
        ours = {n: v for n, v in os.environ.items() if n not in ("PYTHONPATH", "PYTHONHOME")}
        path = os.pathsep.join([str(scripts), *os.get_exec_path()])
        return ours | {"VIRTUAL_ENV": str(scripts.parent), "PATH": path}

    def start(self, arguments: Sequence[str | Path], **options: Any) -> subprocess.Popen[Any]:
        """Start its Python on one thread. `Budget.now` counts the CPU time of it as it runs.

        Args:
            arguments: For Python, such as a script.
            **options: For `subprocess.Popen`.

        Returns:
            The process.
        """
        return start_child([self.build(), *arguments], self.variables(), **options)

    @property
    def _versions_file(self) -> Path:
        return cache_folder() / f"{_name_of([_OUR_PYTHON, *self.requirements])}.txt"

    def _install(self, folder: Path) -> None:
        """Under another name until it is whole, which a killed builder's uv may still write to."""
        for leftover in [folder, *folder.parent.glob(f"{folder.name}.part-*")]:
            shutil.rmtree(leftover, ignore_errors=True)
        python, packages = _python_and_packages(self.resolve())
        with tempfile.TemporaryDirectory(prefix=f"{folder.name}.part-", dir=folder.parent) as name:
            scratch = Path(name, "environment")
            create = ["venv", "--relocatable", "--no-project", str(scratch)]
            self._uv("install", [*create, *_python_option(python)])
            # Compiled now, or the first run would pay for what a library imports late.
            install = ["pip", "install", "--no-deps", "--compile-bytecode", "--requirements", "-"]
            try:
                self._uv("install", [*install, "--python", str(scratch)], packages)
            except InputError:
                self._versions_file.unlink(missing_ok=True)  # a later release may install
                raise
            scratch.rename(folder)

    def _uv(self, verb: str, arguments: list[str], lines: Sequence[str] = ()) -> str:
        done = subprocess.run(
            [_find_uv(), "--quiet", "--color=never", *arguments],
            input="\n".join(lines),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=cache_folder(),  # away from any project whose settings uv would take
        )
        if done.returncode != 0:
            said = " ".join(re.sub(r"[\u00d7\u2500-\u25ff]", " ", done.stderr).split())
            reason = said.removeprefix("error: ") or f"it {describe_exit(done.returncode)}"
            if len(reason) > _LONGEST_REASON:  # it names the package first, and the cause last
                reason = f"{reason[: _LONGEST_REASON // 2]} ... {reason[-_LONGEST_REASON // 2 :]}"
            raise InputError(f"uv cannot {verb} {list_names(self.requirements)}: {reason}")
        return done.stdout


def cache_folder() -> Path:
    """Find where environments are kept.

    Returns:
        `TASKSELECT_ENVIRONMENTS`, or else `taskselect/environments` in the user's cache.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "taskselect", "environments")
    return Path(os.environ.get("TASKSELECT_ENVIRONMENTS") or cache).expanduser().absolute()


def _checked(text: str) -> str:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, TypeError):
        requirement = None
    if re.search(r"://[^/]*:[^/]*@|https?://[^/]*@", str(text)):
        raise InputError("a requirement's address holds a login, which logs would show; use .netrc")
    if requirement is None or requirement.name.endswith((".txt", ".whl", ".gz")):
        raise InputError(
            f"{text!r} is no requirement; give a package such as flaml==2.3, in quotes if it has "
            "a comma or brackets"
        )
    if requirement.name.lower() == "python":
        raise InputError(f'{text!r} is no package; give the version as python: "3.10"')
    if requirement.url and not re.match(r"(https?|git\+\w+)://", requirement.url):
        raise InputError(
            f"{text!r} names local files, whose edits would go unnoticed; give a commit, as in "
            f"{requirement.name} @ git+file:///path@COMMIT"
        )
    return str(requirement)


def _python_and_packages(lines: list[str]) -> tuple[str, list[str]]:
    if lines and lines[0].startswith(_PYTHON):
        return lines[0].removeprefix(_PYTHON), lines[1:]
    return _OUR_PYTHON, lines


def _python_option(version: str) -> list[str]:
    return ["--python", sys.executable if version == _OUR_PYTHON else version]


def _name_of(lines: Sequence[str]) -> str:
    """With the platform, since the machines of a cluster may share a home folder."""
    return hashlib.sha256("\n".join([sysconfig.get_platform(), *lines]).encode()).hexdigest()[:16]


@contextmanager
def _turn_at(path: Path) -> Iterator[None]:
    try:
        make_writable_folder(path.parent)
    except InputError as error:
        raise InputError(f"{error} with TASKSELECT_ENVIRONMENTS") from error
    with FileLock(path.with_name(f"{path.name}.lock")):
        yield


def _find_uv() -> str:
    path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    if found := shutil.which("uv", path=path):
        return str(Path(found).absolute())
    raise InputError("uv, which installs a setup's requirements, is missing; pip install uv")
