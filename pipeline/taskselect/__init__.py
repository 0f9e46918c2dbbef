"""Choose the few tasks that stand for production, and judge an AutoML change on them.

These names are the public API; the sub-packages may change. Each is imported on first use, since
every command and worker process imports this package and most need none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Appended",
    "Described",
    "Evidence",
    "Filter",
    "Gate",
    "ImportResult",
    "Imported",
    "InputError",
    "Log",
    "LogInfo",
    "Plan",
    "Policy",
    "Run",
    "Selection",
    "TaskInfo",
    "Verdict",
    "add_runs",
    "append_log",
    "backtest",
    "describe",
    "describe_files",
    "describe_log",
    "figure",
    "import_amlb",
    "import_optuna",
    "import_results",
    "import_table",
    "read_log",
    "read_plan",
    "select",
    "sweep",
    "to_html",
    "to_markdown",
    "track_record",
    "verdict",
    "write_log",
    "write_plan",
]

_NAMES_BY_MODULE = {
    "api": ["select", "verdict"],
    "errors": ["InputError"],
    "evaluation.api": ["backtest", "sweep"],
    "logs.append": ["Appended", "add_runs", "append_log"],
    "logs.describe": ["describe_log"],
    "logs.folder": ["read_log", "write_log"],
    "importers": ["Imported", "import_amlb", "import_optuna", "import_table"],
    "importers.results": ["ImportResult", "import_results"],
    "production": ["Described", "describe", "describe_files"],
    "logs.log": ["Log", "LogInfo", "TaskInfo"],
    "method.evidence": ["Evidence"],
    "method.filters.base": ["Filter", "Selection"],
    "decision.gate": ["Gate", "Run", "track_record"],
    "decision.plan": ["Plan", "read_plan", "write_plan"],
    "decision.policy": ["Policy"],
    "decision.verdict": ["Verdict"],
    "report.study.figures": ["figure"],
    "report.verdict_page": ["to_html"],
    "report.verdict": ["to_markdown"],
}

if TYPE_CHECKING:
    from taskselect.api import select, verdict
    from taskselect.decision.gate import Gate, Run, track_record
    from taskselect.decision.plan import Plan, read_plan, write_plan
    from taskselect.decision.policy import Policy
    from taskselect.decision.verdict import Verdict
    from taskselect.errors import InputError
    from taskselect.evaluation.api import backtest, sweep
    from taskselect.importers import Imported, import_amlb, import_optuna, import_table
    from taskselect.importers.results import ImportResult, import_results
    from taskselect.logs.append import Appended, add_runs, append_log
    from taskselect.logs.describe import describe_log
    from taskselect.logs.folder import read_log, write_log
    from taskselect.logs.log import Log, LogInfo, TaskInfo
    from taskselect.method.evidence import Evidence
    from taskselect.method.filters.base import Filter, Selection
    from taskselect.production import Described, describe, describe_files
    from taskselect.report.study.figures import figure
    from taskselect.report.verdict import to_markdown
    from taskselect.report.verdict_page import to_html
else:  # out of a type checker's sight, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
