"""Other tools' results as logs."""

from taskselect.importers.amlb import import_amlb
from taskselect.importers.imported import Imported
from taskselect.importers.optuna.importer import import_optuna
from taskselect.importers.table import import_table

__all__ = ["Imported", "import_amlb", "import_optuna", "import_table"]
