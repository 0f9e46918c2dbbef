"""The store, which is a study's one source of truth, and its log.

`restore` is the only way from a log into a store, and `export` the only way back.
"""

from taskselect.batch.store.database import Store, StoredStudy, is_running, open_store, taking_turn
from taskselect.batch.store.export import EARLIER_LOGS, Dropped, LogWriter
from taskselect.batch.store.restore import restore, run_keys

__all__ = [
    "EARLIER_LOGS",
    "Dropped",
    "LogWriter",
    "Store",
    "StoredStudy",
    "is_running",
    "open_store",
    "restore",
    "run_keys",
    "taking_turn",
]
