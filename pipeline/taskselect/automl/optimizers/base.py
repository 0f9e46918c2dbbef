"""What an optimizer is, and what it works on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from taskselect.automl.space import Space
from taskselect.automl.system import Params, Trial

Prune = Callable[[int, float], bool]  # given the steps so far and the quality, whether to stop


class Evaluator(ABC):
    """Something to maximise over a space, on a budget."""

    space: Space

    @abstractmethod
    def progress(self) -> float:
        """The share of the budget that is spent. An optimizer returns once it reaches 1."""

    @abstractmethod
    def evaluate(
        self, params: Params, prune: Prune | None = None, rows: float = 1.0
    ) -> Trial | None:
        """Train on a share of the rows. None if the configuration would cost too much to try."""


class Optimizer(ABC):
    """A search method. It holds options only, so that one object serves every run."""

    @abstractmethod
    def run(self, evaluator: Evaluator, starts: Sequence[Params], seed: int) -> None:
        """Evaluate `starts` in order, then its own proposals, until the budget is spent."""
