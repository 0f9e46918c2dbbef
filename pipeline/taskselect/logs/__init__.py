"""The log: the one format between whatever makes results and whatever reads them."""

from taskselect.logs.append import Appended, add_runs, append_log
from taskselect.logs.checks import normal_name
from taskselect.logs.describe import describe_log
from taskselect.logs.folder import read_info, read_log, write_log
from taskselect.logs.log import EnvironmentInfo, Log, LogInfo, TaskInfo
from taskselect.logs.storage import log_files

__all__ = [
    "Appended",
    "EnvironmentInfo",
    "Log",
    "LogInfo",
    "TaskInfo",
    "add_runs",
    "append_log",
    "describe_log",
    "log_files",
    "normal_name",
    "read_info",
    "read_log",
    "write_log",
]
