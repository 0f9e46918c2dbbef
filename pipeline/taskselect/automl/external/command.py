"""A user's own program as an AutoML system. docs/systems.md describes the files it exchanges."""

import codecs
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from io import BufferedReader, BytesIO
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from taskselect.automl.system import (
    Budget,
    Params,
    Problem,
    Result,
    System,
    Trial,
    check_task_types,
)
from taskselect.data import Objective, TaskType, column_type
from taskselect.errors import InputError, describe_exit, unknown_name
from taskselect.files import replacing

PROTOCOL_VERSION = 1
_FORMATS = ("csv", "parquet")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_TAIL_BYTES = 2000
_TAIL_CHARACTERS = 220  # with the words before them, they fit a run's one-line error
_DRAIN_SECONDS = 1.0


class CommandFailed(RuntimeError):
    """The program failed, or did not keep to the protocol."""


@dataclass(frozen=True)
class _Details:
    """The optional `result.json`."""

    trials: list[Trial] = field(default_factory=list)
    family: str | None = None
    best_params: Params | None = None


class CommandSystem(System):
    """Run a program with one more argument: a folder that holds the problem and takes scores.

    Args:
        arguments: The program and its arguments. An edit to a file among them makes stored runs
            stale.
        format: That of the tables, `csv` or `parquet`.
        depends_on: More files whose edits make stored runs stale.
        task_types: The types of task that the program takes.

    Example:
        >>> import sys
        >>> CommandSystem([sys.executable, "fit.py"], task_types=["regression"]).task_types
        ('regression',)
    """

    revision = 1

    def __init__(
        self,
        arguments: Sequence[str],
        format: str = "csv",
        depends_on: Sequence[str] = (),
        task_types: Sequence[str] = ("binary",),
    ) -> None:
        for option, value in (("arguments", arguments), ("depends_on", depends_on)):
            if isinstance(value, str) or not isinstance(value, Sequence):
                raise InputError(f"{option} is {value!r}; give a list, such as [Rscript, fit.R]")
        if not arguments:
            raise InputError("arguments is empty; give the program and its arguments")
        for argument in arguments:
            if not isinstance(argument, str) and type(argument) is not int:
                raise InputError(f"YAML read an argument as {argument!r}; put it in quotes")
        if format not in _FORMATS:
            raise unknown_name("format", format, _FORMATS)
        self.arguments = [str(argument) for argument in arguments]
        self.format = format
        self.task_types = check_task_types("task_types", task_types)
        self.directory = Path.cwd()
        self._check_program()
        self.depends_on = [self.directory / str(name) for name in depends_on]
        for path in self.depends_on:
            if not path.is_file():
                raise InputError(f"depends_on names {path}, which is not a file; correct the path")

    def files(self) -> Sequence[Path]:
        paths = [self.directory / argument for argument in self.arguments]
        # Unlike Path.is_file, this takes an argument that is too long to be a path.
        return [*filter(os.path.isfile, paths), *self.depends_on]

    def prepare(self, problem: Problem) -> None:
        self._check_program()  # a cluster's worker may lack it, which is no loss of the setup's
        for name, features in problem.tables.items():
            file = self._cached(problem, name)
            if not file.exists():
                table = _with_image_files(features, name, file.parent)
                with replacing(file) as scratch:
                    write = table.to_csv if self.format == "csv" else table.to_parquet
                    write(scratch, index=False)

    def search(self, problem: Problem, budget: Budget, seed: int) -> Result:
        with tempfile.TemporaryDirectory(prefix="taskselect-") as name:
            folder = Path(name)
            self._write_problem(folder, problem, budget, seed)
            self._run(folder)
            details = _read_details(folder / "result.json")
            validation, test = (
                _read_scores(
                    folder / f"{part}_scores.txt", len(problem.tables[part]), problem.objective
                )
                for part in ("validation", "test")
            )
            return Result(validation, test, details.trials, details.family, details.best_params)

    def _check_program(self) -> None:
        program = self.arguments[0]
        if not self.directory.is_dir():
            raise InputError(f"the program's starting folder {self.directory} is missing")
        if shutil.which(str(self.directory / program) if os.sep in program else program) is None:
            raise InputError(f"the program {program!r} is missing or not executable; give its path")

    def _cached(self, problem: Problem, table: str) -> Path:
        return problem.cache / "command" / f"{table}.{self.format}"

    def _write_problem(self, folder: Path, problem: Problem, budget: Budget, seed: int) -> None:
        self.prepare(problem)
        for table in problem.tables:
            shutil.copy(self._cached(problem, table), folder)  # the program may edit its copy
        if (images := self._cached(problem, "train").with_name("images")).exists():
            shutil.copytree(images, folder / "images", copy_function=shutil.copyfile)
        for name, part in ("train", problem.train), ("validation", problem.validation):
            np.savetxt(folder / f"{name}_labels.txt", part.labels, fmt="%s")
        dtypes = problem.train.features.dtypes
        description = {
            "format_version": PROTOCOL_VERSION,
            "budget": asdict(budget),
            "seed": seed,
            "type": problem.objective.type,
            "n_classes": problem.objective.n_classes,
            "metric": problem.objective.metric.name,
            "columns": {name: column_type(dtype) for name, dtype in dtypes.items()},
            "warm_start": list(problem.warm_start),
        }
        (folder / "problem.json").write_text(json.dumps(description), encoding="utf-8")

    def _run(self, folder: Path) -> None:
        program = subprocess.Popen(
            [*self.arguments, str(folder)],
            cwd=self.directory,
            env=os.environ | _ONE_THREAD,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        # In a thread, since a stray grandchild may hold the pipe open long after the program ends.
        tail = bytearray()
        relay = threading.Thread(target=_relay, args=(program.stdout, tail), daemon=True)
        relay.start()
        if (status := program.wait()) != 0:
            relay.join(_DRAIN_SECONDS)
            # Without the folder's random name, runs that fail alike have one error.
            said = _last_lines(tail.decode(errors="replace").replace(str(folder), "FOLDER"))
            message = f"the program {describe_exit(status)}: {said}".removesuffix(": ")
            raise CommandFailed(message) from subprocess.CalledProcessError(status, program.args)


def _with_image_files(features: pd.DataFrame, part: str, folder: Path) -> pd.DataFrame:
    """The table with each image written under `folder`, and its relative path in its place."""

    def write(cell: object, stem: str) -> str | None:
        if not isinstance(cell, bytes):
            return None
        path = f"images/{stem}.{Image.open(BytesIO(cell)).format}".lower()
        with replacing(folder / path) as scratch:
            scratch.write_bytes(cell)
        return path

    table = features.copy()
    for at, (name, column) in enumerate(features.items()):
        if column_type(column.dtype) == "image":
            table[name] = [write(cell, f"{part}-{at}-{row}") for row, cell in enumerate(column)]
    return table


def _relay(output: BufferedReader, tail: bytearray) -> None:
    """Pass the program's output on as the run's own, which outlasts a run that is killed."""
    with output, open(2, "wb", buffering=0, closefd=False) as stderr:
        while chunk := output.read1():
            tail[:] = (tail + chunk)[-_TAIL_BYTES:]
            stderr.write(chunk)


def _last_lines(output: str) -> str:
    """As one line: the last one, and as many whole ones before it as fit."""
    lines = [" ".join(line.split()) for line in output.splitlines() if line.strip()]
    while len(lines) > 1 and len(" ".join(lines)) > _TAIL_CHARACTERS:
        del lines[0]
    return " ".join(lines)[-_TAIL_CHARACTERS:]


def _read_scores(file: Path, n_rows: int, objective: Objective) -> NDArray[np.float64]:
    width = objective.n_classes if objective.type is TaskType.MULTICLASS else 1
    line = "one number a line" if width == 1 else f"{width} probabilities a line, blanks between"
    try:
        scores = np.array(file.read_text(encoding="utf-8-sig").split(), dtype=float)
    except FileNotFoundError:
        raise CommandFailed(f"the program wrote no {file.name}") from None
    except ValueError as error:
        raise CommandFailed(f"{file.name} must hold {line} ({error})") from error
    if len(scores) != n_rows * width:
        raise CommandFailed(f"{file.name} has {len(scores)} scores for {n_rows} rows; give {line}")
    return scores if width == 1 else scores.reshape(n_rows, width)


def _read_details(file: Path) -> _Details:
    if not file.exists():
        return _Details()
    try:
        return msgspec.json.decode(file.read_bytes().removeprefix(codecs.BOM_UTF8), type=_Details)
    except msgspec.DecodeError as error:
        raise CommandFailed(f"{file.name} is not as documented ({error})") from error
