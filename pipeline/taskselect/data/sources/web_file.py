"""One file over HTTP, with a deadline, a progress bar and a checksum."""

import hashlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from tqdm import tqdm

from taskselect.data.sources.source import NoAnswer, Unavailable, host_of

_PATIENCE = 30.0  # seconds of silence after which a server counts as dead
_CHUNK_BYTES = 1 << 20
_BAR: dict[str, Any] = {
    "unit": "B",
    "unit_scale": True,
    "leave": False,
    "delay": 1,
    "mininterval": 1,
}


@dataclass(frozen=True)
class Deadline:
    seconds: float
    start: float = field(default_factory=time.monotonic)

    def patience(self) -> float:
        """How long to wait for a server's next sign of life. Raises once the time is up."""
        left = self.start + self.seconds - time.monotonic()
        if left <= 0:
            raise Unavailable(f"the download passed its deadline of {self.seconds:g} s")
        return min(left, _PATIENCE)


def file_name_of(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def download_file(
    url: str, file: Path, deadline: Deadline, checksum: tuple[str, str | None]
) -> None:
    """`checksum` is an algorithm and, if it is known, the digest to expect."""
    host, name = host_of(url), file_name_of(url)
    algorithm, expected = checksum
    with _request(url, deadline) as response, file.open("wb") as out:
        if response.status_code != requests.codes.ok:
            raise Unavailable(f"{host} answered {response.status_code} for {name}")
        digest = hashlib.new(algorithm, usedforsecurity=False)
        size = response.raw.length_remaining
        with tqdm(desc=name, total=size, **_BAR) as bar:
            try:
                # read1 returns whatever has come, so a trickle cannot outlast the deadline.
                while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=False):
                    out.write(chunk)
                    digest.update(chunk)
                    bar.update(len(chunk))
                    deadline.patience()
            except urllib3.exceptions.HTTPError as error:
                raise Unavailable(f"{name} from {host} was cut short") from error
    if expected is not None and digest.hexdigest() != expected.lower():
        raise Unavailable(f"{name} from {host} has the wrong {algorithm} checksum")


def _request(url: str, deadline: Deadline) -> requests.Response:
    # Checksums are of the file as stored, so ask for exactly those bytes.
    headers = {"Accept-Encoding": "identity"}
    try:
        return requests.get(url, headers=headers, stream=True, timeout=deadline.patience())
    except requests.Timeout as error:
        raise NoAnswer(url, "did not answer in time") from error
    except requests.exceptions.SSLError as error:
        raise NoAnswer(url, "offered no secure connection") from error
    except requests.ConnectionError as error:
        raise NoAnswer(url, "could not be reached") from error
    except requests.RequestException as error:
        raise Unavailable(f"asking {host_of(url)} failed ({type(error).__name__})") from error
