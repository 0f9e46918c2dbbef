"""Other tools' results as logs."""

from taskselect.importers.amlb import import_amlb
from taskselect.importers.imported import Imported
from taskselect.importers.optuna import import_optuna
from taskselect.importers.results import IMPORTERS, ImportResult, import_results
from taskselect.importers.table import import_table

__all__ = [
    "IMPORTERS",
    "ImportResult",
    "Imported",
    "import_amlb",
    "import_optuna",
    "import_results",
    "import_table",
]
