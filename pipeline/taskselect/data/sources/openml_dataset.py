"""An OpenML data set by its id.

The client finds the file. We fetch its ARFF form ourselves: only that has a checksum, and the
client's own download has neither deadline nor progress bar.
"""

import json
import os
import site
import subprocess
import sys
from pathlib import Path
from typing import Any

import arff
import pandas as pd

from taskselect.data.sources import openml_lookup
from taskselect.data.sources.source import NoAnswer, Unavailable, host_of
from taskselect.data.sources.web_file import Deadline, download_file


def download_table(dataset_id: int, server: str, scratch: Path, seconds: float) -> pd.DataFrame:
    found = _look_up(dataset_id, server, scratch, seconds)
    file = scratch / "dataset.arff"
    download_file(found["url"], file, Deadline(seconds), ("md5", found["md5"]))
    try:
        table = _read_arff(file)
    except (arff.ArffException, ValueError) as error:
        raise Unavailable(
            f"OpenML data set {dataset_id} is not readable ARFF ({type(error).__name__})"
        ) from error
    return table.drop(columns=found["not_features"], errors="ignore")


def _look_up(dataset_id: int, server: str, scratch: Path, seconds: float) -> dict[str, Any]:
    # With a home of its own, the client neither sends the user's API key nor touches their cache.
    folders = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR")
    environment = {**os.environ, "PYTHONUSERBASE": site.getuserbase()}
    with subprocess.Popen(
        [sys.executable, "-P", openml_lookup.__file__, server, str(dataset_id)],
        env=environment | dict.fromkeys(folders, str(scratch)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    ) as client:
        try:
            assert client.stdout is not None
            client.stdout.readline()  # importing the client takes seconds
            output, _ = client.communicate(timeout=Deadline(seconds).patience())
        except subprocess.TimeoutExpired as error:
            raise NoAnswer(server, "did not answer in time") from error
        finally:
            client.kill()
    if not output:
        raise Unavailable("the openml client could not start; reinstall the openml package")
    found = json.loads(output)
    if found.get("unreachable"):
        raise NoAnswer(server, "could not be reached")
    if "error" in found:
        raise Unavailable(
            f"{host_of(server)} gave no description of data set {dataset_id} ({found['error']})"
        )
    return found


def _read_arff(file: Path) -> pd.DataFrame:
    with file.open(encoding="utf-8") as stream:
        # As codes, since a sparse row leaves out each nominal attribute's first level.
        content = arff.load(stream, encode_nominal=True)
    cells = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    columns = {}
    for name, kind in content["attributes"]:
        if isinstance(kind, list):
            codes = cells[name].astype(float).fillna(-1).astype(int)
            columns[name] = pd.Categorical.from_codes(codes, kind)
        else:
            columns[name] = cells[name].astype("str" if kind == "STRING" else float)
    return pd.DataFrame(columns)
