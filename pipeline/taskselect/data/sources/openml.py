"""OpenML's suites, tasks and data sets.

The client finds what an id means, and its answers are cached. We fetch the ARFF file ourselves:
only that form has a checksum, and the client's own download has neither deadline nor progress bar.
"""

import json
import os
import re
import select
import site
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from taskselect.data.metrics import TaskType
from taskselect.data.sources.source import Unavailable, host_of, key_of
from taskselect.data.sources.web import Deadline, Hosts, connection_failure, refusal
from taskselect.data.spec import DatasetSpec
from taskselect.files import make_writable_folder, write_json

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Description:
    """What OpenML says of a data set.

    Attributes:
        name: Its name, which other data sets may have too.
        url: Of its ARFF file.
        md5: That file's checksum.
        target: Its default target.
        ignored: Its row id and the other columns that are no features.
        creator: Who made it.
        licence: As the uploader gave it.
    """

    name: str
    url: str
    md5: str | None
    target: str | None
    ignored: list[str]
    creator: str | None
    licence: str | None

    @property
    def ignored_columns(self) -> list[str]:
        """Some uploaders put several names in one entry, with commas or quotes."""
        parts = (part.strip(" \"'") for entry in self.ignored for part in entry.split(","))
        return list(dict.fromkeys([*self.ignored, *parts]))


@dataclass(frozen=True)
class _Task:
    dataset_id: int
    target: str | None
    is_regression: bool


@dataclass(frozen=True)
class _Suite:
    tasks: list[int]


class OpenML:
    """Looks up ids, from the cache where it can. Whatever fails raises `Unavailable`.

    Args:
        server: The address of OpenML's XML API.
        cache: The folder for the answers.
        hosts: Repeats requests, and knows whether the server is down.
        seconds: The deadline of one look-up.
        offline: Whether only the cache may answer.
    """

    def __init__(
        self, server: str, cache: Path, hosts: Hosts, seconds: float, offline: bool
    ) -> None:
        self.server, self._cache, self._hosts = server, cache, hosts
        self._seconds, self._offline = seconds, offline
        self._client: subprocess.Popen[str] | None = None
        self._cleanup = ExitStack()

    def close(self) -> None:
        """End the client's process. The next look-up starts another."""
        self._client = None
        with suppress(BrokenPipeError):
            self._cleanup.close()

    def suite(self, name: str) -> list[int]:
        """List a benchmark suite.

        Args:
            name: Its id or alias.

        Returns:
            The ids of its tasks.
        """
        return self._record("suite", name, _Suite).tasks

    def describe(self, dataset_id: int, *, fresh: bool = False) -> Description:
        """Look up a data set.

        Args:
            dataset_id: Its id.
            fresh: Whether to pass over the cache, as before a download: files move.

        Returns:
            Its description.
        """
        return self._record("data set", dataset_id, Description, fresh)

    def complete(self, spec: DatasetSpec) -> tuple[str, DatasetSpec]:
        """Fill in what an `openml_task` or a bare `openml_id` leaves to OpenML.

        Args:
            spec: One of the two.

        Returns:
            The data set's name, and a spec with an `openml_id` and a target.
        """
        if spec.openml_task is not None:
            spec = self._from_task(spec, spec.openml_task)
        assert spec.openml_id is not None
        found = self.describe(spec.openml_id)
        if not (target := spec.target or found.target):
            raise Unavailable(f"OpenML data set {spec.openml_id} names no target; give target")
        return re.sub(r"[^\w.(),-]", "_", found.name), replace(
            spec,
            target=target,
            ignore_columns=[*spec.ignore_columns, *found.ignored_columns],
            credit=spec.credit or found.creator,
            licence=spec.licence or found.licence,
        )

    def _from_task(self, spec: DatasetSpec, task_id: int) -> DatasetSpec:
        task = self._record("task", task_id, _Task)
        if task.target is None:
            raise Unavailable(f"OpenML task {task_id} is neither classification nor regression")
        spec = replace(
            spec,
            openml_task=None,
            openml_task_id=task_id,
            openml_id=task.dataset_id,
            target=task.target,
            group=spec.group or "openml",
        )
        if spec.type is not None or spec.has_positives:
            return spec
        if task.is_regression:
            return replace(spec, type=TaskType.REGRESSION.value)
        return replace(spec, categorical_columns=[*spec.categorical_columns, task.target])

    def _record(
        self, kind: str, name: str | int, record: type[_Record], fresh: bool = False
    ) -> _Record:
        what = f"{kind} {name}"
        file = self._cache / "openml" / f"{what.replace(' ', '-')}-{key_of(self.server)[:8]}.json"
        if not fresh:
            with suppress(OSError, msgspec.DecodeError):
                return msgspec.json.decode(file.read_bytes(), type=record)
        if self._offline:
            raise Unavailable(f"OpenML {what} has not been looked up yet")
        self._hosts.require_up(self.server)
        client = self._client or self._start()
        deadline = Deadline(self._seconds)  # only now: importing the client takes seconds
        found = self._hosts.ask(
            self.server, deadline, lambda: self._ask(client, kind, str(name), deadline)
        )
        try:
            answer = msgspec.convert(found, record)
        except msgspec.ValidationError as error:
            raise Unavailable(f"OpenML's reply on {what} is incomplete ({error})") from error
        make_writable_folder(self._cache)
        write_json(file, answer)
        return answer

    def _start(self) -> subprocess.Popen[str]:
        # With its own home, the client neither sends the user's API key nor touches their cache.
        home = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="taskselect-"))
        folders = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR")
        client = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("openml_client.py"), self.server],
            env={**os.environ, "PYTHONUSERBASE": site.getuserbase()} | dict.fromkeys(folders, home),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._client = self._cleanup.enter_context(client)
        self._cleanup.callback(client.kill)
        self._next_answer(client)
        return client

    def _ask(self, client: subprocess.Popen[str], kind: str, name: str, deadline: Deadline) -> Any:
        patience, what = deadline.patience(), f"{kind} {name}"
        with suppress(BrokenPipeError):
            print(json.dumps([kind, name]), file=client.stdin, flush=True)
        assert client.stdout is not None
        if not select.select([client.stdout], [], [], patience)[0]:
            self.close()
            raise connection_failure(self.server, "silent")
        match self._next_answer(client):
            case {"found": found}:
                return found
            case {"connection": failure}:
                raise connection_failure(self.server, failure)
            case {"refusal": reply}:
                raise refusal(self.server, what, *reply)
            case answer:
                error = answer["error"].partition(": [Errno")[0]  # the rest may be a local path
                raise Unavailable(f"{host_of(self.server)} gave no usable {what} ({error})")

    def _next_answer(self, client: subprocess.Popen[str]) -> dict[str, Any]:
        assert client.stdout is not None
        if not (line := client.stdout.readline()):
            self.close()
            raise Unavailable("the openml client stopped; reinstall the openml package")
        return dict(json.loads(line))
