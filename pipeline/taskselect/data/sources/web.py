"""Asking servers: deadlines, retries, hosts that are down, and one file over HTTP."""

import hashlib
import html
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from tqdm import tqdm

from taskselect.data.sources.source import Unavailable, host_of

if TYPE_CHECKING:
    import requests

PAUSES = (0.5, 1.0, 2.0, 4.0)  # seconds before each further attempt
_PATIENCE = 30.0  # seconds of silence after which a request is given up
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
_BUSY_CODE = "107"  # OpenML's database is overloaded
_CHUNK_BYTES = 1 << 20

Answer = TypeVar("Answer")


class RequestFailed(Unavailable):
    """One attempt failed.

    Args:
        message: What happened, with the host's name.
        wait: The least seconds before another attempt; None if another would fail too.
        host_down: Whether requests for other files would fail as well.
    """

    def __init__(self, message: str, wait: float | None = None, host_down: bool = False) -> None:
        super().__init__(message)
        self.wait, self.host_down = wait, host_down


def connection_failure(url: str, kind: str) -> RequestFailed:
    """The error for a request that got no reply.

    Args:
        url: What was asked for.
        kind: `silent`, `dropped`, `insecure` or `unreachable`.

    Returns:
        The error. Silence has been waited for already, so it is not tried again.
    """
    text, wait, host_down = {
        "silent": ("did not answer in time", None, True),
        "dropped": ("dropped the connection", 0.0, False),
        "insecure": ("offered no secure connection", 0.0, True),
        "unreachable": ("could not be reached", 0.0, True),
    }[kind]
    return RequestFailed(f"{host_of(url)} {text}", wait, host_down)


def refusal(url: str, what: str, status: int, body: str, retry_after: str) -> RequestFailed:
    """The error for a reply that is not the answer.

    Args:
        url: What was asked for.
        what: The same in words.
        status: The reply's HTTP status.
        body: Its start, where OpenML gives a code and a text.
        retry_after: Its `Retry-After` header, or an empty string.

    Returns:
        The error, to be tried again if the server is only busy.
    """
    said = dict(re.findall(r"<oml:(code|message|additional_information)>([^<]*)", body))
    code = said.pop("code", "").strip()
    message = f"{host_of(url)} answered {status} for {what}"
    if code:
        text = " ".join(html.unescape(" ".join(said.values())).split())
        message += f" (OpenML code {code[:10]}: {text[:200]})"
    if code != _BUSY_CODE and status not in _BUSY_STATUSES:
        return RequestFailed(message)
    return RequestFailed(message, float(retry_after) if retry_after.isdecimal() else 0.0)


@dataclass(frozen=True)
class Deadline:
    """A time limit that starts when it is made.

    Args:
        seconds: Its length.
    """

    seconds: float
    start: float = field(default_factory=time.monotonic)

    @property
    def left(self) -> float:
        """The seconds that remain."""
        return self.start + self.seconds - time.monotonic()

    def patience(self) -> float:
        """Raise `Unavailable` once the time is up.

        Returns:
            How long to wait for a server's next sign of life.
        """
        if (left := self.left) <= 0:
            raise Unavailable(f"the download passed its deadline of {self.seconds:g} s")
        return min(left, _PATIENCE)


class Hosts:
    """The servers that one command asks. A host that is down is waited for only once."""

    def __init__(self) -> None:
        self._down: dict[str, str] = {}
        self._answering: set[str] = set()

    def require_up(self, url: str) -> None:
        """Raise `Unavailable` if the host has been given up.

        Args:
            url: An address on it.
        """
        if reason := self._down.get(host_of(url)):
            raise Unavailable(reason)

    def ask(self, url: str, deadline: Deadline, attempt: Callable[[], Answer]) -> Answer:
        """Make a request, and repeat it while its failure may pass.

        Args:
            url: What it asks for.
            deadline: No pause goes beyond it.
            attempt: Makes the request once, or raises `RequestFailed`.

        Returns:
            What the attempt that succeeded returned.
        """
        self.require_up(url)
        host, pauses = host_of(url), list(PAUSES)
        while True:
            try:
                answer = attempt()
            except RequestFailed as error:
                if error.wait is not None and pauses:
                    pause = max(pauses.pop(0), error.wait)
                    if pause < deadline.left:
                        time.sleep(pause)
                        continue
                # A host that answered the last request may be slow for this one alone.
                if error.host_down and host not in self._answering:
                    self._down[host] = str(error)
                self._answering.discard(host)
                raise
            self._answering.add(host)
            return answer

    def download(
        self, url: str, file: Path, deadline: Deadline, checksum: tuple[str, str | None]
    ) -> None:
        """Save one file, with a progress bar.

        Args:
            url: Its address.
            file: Where it goes.
            deadline: By when it must be there.
            checksum: An algorithm and, if it is known, the digest to expect.
        """
        self.ask(url, deadline, lambda: _save(url, file, deadline))
        algorithm, expected = checksum
        with file.open("rb") as stream:
            digest = hashlib.file_digest(
                stream, lambda: hashlib.new(algorithm, usedforsecurity=False)
            )
        if expected is not None and digest.hexdigest() != expected.lower():
            raise Unavailable(
                f"{file_name_of(url)} from {host_of(url)} has the wrong {algorithm} checksum"
            )


def file_name_of(url: str) -> str:
    """Name a file for a message.

    Args:
        url: Its address.

    Returns:
        The last part of the path.
    """
    return urlsplit(url).path.rpartition("/")[2]


def _save(url: str, file: Path, deadline: Deadline) -> None:
    from urllib3.exceptions import HTTPError, ReadTimeoutError

    name = file_name_of(url)
    with _request(url, deadline) as response, file.open("wb") as out:
        try:
            if response.status_code != 200:
                body = response.raw.read(4096, decode_content=True).decode(errors="replace")
                retry_after = response.headers.get("Retry-After", "")
                raise refusal(url, name, response.status_code, body, retry_after)
            size = response.raw.length_remaining
            with tqdm(
                desc=name,
                total=size,
                unit="B",
                unit_scale=True,
                leave=False,
                delay=1,
                mininterval=1,
            ) as bar:
                # read1 returns whatever has come, so a trickle cannot outlast the deadline.
                while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=False):
                    bar.update(out.write(chunk))
                    deadline.patience()
        except ReadTimeoutError as error:
            deadline.patience()
            raise connection_failure(url, "silent") from error
        except HTTPError as error:
            raise RequestFailed(f"{name} from {host_of(url)} was cut short", wait=0.0) from error


def _request(url: str, deadline: Deadline) -> "requests.Response":
    import requests  # here, so that a warm cache does not pay for an HTTP client

    from taskselect.data.sources.openml_client import failure_kind

    # Checksums are of the file as stored, so ask for exactly those bytes.
    headers = {"Accept-Encoding": "identity"}
    try:
        return requests.get(url, headers=headers, stream=True, timeout=deadline.patience())
    except requests.RequestException as error:
        if kind := failure_kind(error):
            raise connection_failure(url, kind) from error
        raise Unavailable(f"asking {host_of(url)} failed ({type(error).__name__})") from error
