"""Downloaded tables, kept so that another split or target needs no network."""

import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from taskselect.data.sources.source import NoAnswer, Source, Unavailable, host_of, key_of
from taskselect.data.spec import DatasetSpec
from taskselect.files import replacing


@dataclass(frozen=True)
class Downloader:
    folder: Path
    download_seconds: float
    offline: bool
    openml_server: str
    # Behind a firewall, waiting for OpenML once is enough.
    _dead_hosts: dict[str, str] = field(default_factory=dict)

    def source(self, spec: DatasetSpec) -> Source:
        if spec.download is None:
            url, origin = self.openml_server, f"OpenML data set {spec.openml_id}"
            version = key_of(self.openml_server, spec.openml_id)
        else:
            url = spec.download.files[0].url
            origin = f"download from {host_of(url)}"
            version = key_of(spec.download, spec.verbatim_columns)
        return Source(origin, version, partial(self._load, spec, version, host_of(url)))

    def _load(self, spec: DatasetSpec, version: str, host: str) -> pd.DataFrame:
        file = self.folder / f"{version}.parquet"
        try:
            return _read(file)
        except (OSError, pa.ArrowException):
            if self.offline:
                raise Unavailable("it has not been downloaded yet") from None
        if host in self._dead_hosts:
            raise Unavailable(self._dead_hosts[host])
        try:
            table = self._download(spec)
        except NoAnswer as error:
            self._dead_hosts[error.host] = str(error)
            raise
        with replacing(file) as scratch:
            table.to_parquet(scratch, index=False, compression="zstd", write_page_checksum=True)
        del table
        return _read(file)  # so that a first task and a later one are built from the same cells

    def _download(self, spec: DatasetSpec) -> pd.DataFrame:
        # Imported here, so that a warm cache does not pay for an HTTP client.
        from taskselect.data.sources import openml_dataset, upstream

        with tempfile.TemporaryDirectory(prefix="taskselect-") as scratch:
            if spec.download is not None:
                return upstream.download_table(spec, Path(scratch), self.download_seconds)
            assert spec.openml_id is not None
            return openml_dataset.download_table(
                spec.openml_id, self.openml_server, Path(scratch), self.download_seconds
            )


def _read(file: Path) -> pd.DataFrame:
    return pd.read_parquet(file, page_checksum_verification=True)
