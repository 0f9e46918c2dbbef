"""Where tables come from: a file, a mirror, scikit-learn, OpenML or the web."""

from taskselect.data.sources.local import bundled_table, mirror_copy, own_file, read_data_file
from taskselect.data.sources.openml import OpenML
from taskselect.data.sources.remote import Downloader
from taskselect.data.sources.source import Source, Unavailable, key_of
from taskselect.data.sources.web import Hosts

__all__ = [
    "Downloader",
    "Hosts",
    "OpenML",
    "Source",
    "Unavailable",
    "bundled_table",
    "key_of",
    "mirror_copy",
    "own_file",
    "read_data_file",
]
