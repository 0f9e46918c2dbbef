"""What the stages after the runs keep on disk, and whether it is up to date."""

from taskselect.results.stamps import Stamp, digest
from taskselect.results.tables import read_result, read_sweep

__all__ = ["Stamp", "digest", "read_result", "read_sweep"]
