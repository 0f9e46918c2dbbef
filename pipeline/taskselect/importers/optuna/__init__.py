"""Optuna studies, from a storage or an export, as runs and trials."""

from taskselect.importers.optuna.importer import import_optuna

__all__ = ["import_optuna"]
