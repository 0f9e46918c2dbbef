"""Other tools' results as logs."""

from taskselect.logs.importers.amlb import import_amlb
from taskselect.logs.importers.imported import Imported
from taskselect.logs.importers.optuna.importer import import_optuna
from taskselect.logs.importers.table import import_table

__all__ = ["Imported", "import_amlb", "import_optuna", "import_table"]
