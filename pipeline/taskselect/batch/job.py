"""All that a worker needs to do one run."""

from dataclasses import dataclass
from pathlib import Path

from taskselect.automl.system import Budget, Params
from taskselect.batch.limits import Limits


@dataclass(frozen=True)
class Job:
    key: str
    system: bytes  # pickled, so that only the process that runs it imports its module
    revision: str
    import_paths: tuple[str, ...]
    fingerprint: str
    task_file: Path
    cache: Path
    budget: Budget
    seed: int
    warm_start: list[Params]
    limits: Limits
    pause: float = 0.0  # seconds to wait first, so that a passing fault can pass
