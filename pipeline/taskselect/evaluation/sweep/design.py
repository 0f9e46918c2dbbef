"""What a sweep is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from taskselect.errors import InputError, require_at_least
from taskselect.evaluation.sweep.layout import Sizes
from taskselect.method.improvement import Change, Scoring

MOST_PARTITIONS = 20_000


@dataclass(frozen=True)
class SweepDesign:
    changes: Sequence[Change]
    sizes: Sizes = field(default_factory=Sizes)
    n_partitions: int = 1000
    scoring: Scoring = field(default_factory=Scoring)
    trials_setup: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least("seed", self.seed, 0)
        if not 1 <= self.n_partitions <= MOST_PARTITIONS:
            raise InputError(f"n_partitions is {self.n_partitions}; give 1 to {MOST_PARTITIONS:,}")
