"""Downloaded tables, kept so that another split or target needs no network."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from taskselect.data.sources.openml import OpenML
from taskselect.data.sources.source import Source, Unavailable, host_of, key_of
from taskselect.data.sources.web import Deadline, Hosts
from taskselect.data.spec import DatasetSpec
from taskselect.files import replacing

_ARFF_REVISION = 2  # raised when the same file gives another table


@dataclass(frozen=True)
class Downloader:
    """Gets the tables of `openml_id` and `download`.

    Args:
        folder: Where they are kept.
        hosts: The command's view of the servers.
        openml: Finds the file of an id.
        seconds: The deadline for one data set.
        offline: Whether what is not kept yet is unavailable.
    """

    folder: Path
    hosts: Hosts
    openml: OpenML
    seconds: float
    offline: bool

    def source(self, spec: DatasetSpec) -> Source:
        """Name a table, without asking any server yet.

        Args:
            spec: One with an `openml_id` or a `download`.

        Returns:
            The source, whose `load` downloads if need be.
        """
        if spec.download is not None:
            version = key_of(spec.download, spec.verbatim_columns)
            origin = f"download from {host_of(spec.download.files[0].url)}"
            return Source(origin, version, partial(self._kept, spec, version))
        dataset_id = spec.openml_id
        assert dataset_id is not None
        version = key_of(self.openml.server, dataset_id, _ARFF_REVISION)

        def load() -> pd.DataFrame:
            table = self._kept(spec, version)
            ignored = set(self.openml.describe(dataset_id).ignored_columns)
            wanted = {*spec.named_columns, spec.openml_target}
            return table.drop(columns=list(ignored - wanted), errors="ignore")

        return Source(f"OpenML data set {dataset_id}", version, load, declares_classes=True)

    def _kept(self, spec: DatasetSpec, version: str) -> pd.DataFrame:
        file = self.folder / f"{version}.parquet"
        try:
            return _read(file)
        except (OSError, pa.ArrowException):
            if self.offline:
                raise Unavailable("it has not been downloaded yet") from None
        with tempfile.TemporaryDirectory(prefix="taskselect-") as folder:
            table = self._download(spec, Path(folder) / "download")
        with replacing(file) as scratch:
            table.to_parquet(scratch, index=False, compression="zstd", write_page_checksum=True)
        del table
        return _read(file)  # so that a first task and a later one are built from the same cells

    def _download(self, spec: DatasetSpec, file: Path) -> pd.DataFrame:
        # Imported here, so that a warm cache does not pay for the parsers.
        from taskselect.data.sources.arff_file import read_arff
        from taskselect.data.sources.upstream import download_table

        if spec.openml_id is None:
            return download_table(spec, file, self.hosts, Deadline(self.seconds))
        found = self.openml.describe(spec.openml_id, fresh=True)
        self.hosts.download(found.url, file, Deadline(self.seconds), ("md5", found.md5))
        try:
            return read_arff(file.read_bytes())
        except ValueError as error:
            raise Unavailable(
                f"OpenML data set {spec.openml_id} is not readable ARFF ({error})"
            ) from error


def _read(file: Path) -> pd.DataFrame:
    return pd.read_parquet(file, page_checksum_verification=True)
