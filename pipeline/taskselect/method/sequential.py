"""The gate's statistics: the order of runs, the posterior after some, and the stopping bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from taskselect.method.arrays import Floats, Positions
from taskselect.method.calibrated import ForwardSelection, positive_weights, segment_masks
from taskselect.method.constants import GATE
from taskselect.method.evidence import Evidence
from taskselect.method.intervals import TAIL
from taskselect.method.readings import Readings
from taskselect.method.task_model import Covariance, TaskModel


def next_look(runs: int) -> int:
    """After how many runs the gate looks next, once it has that many `runs`.

    Example:
        >>> [next_look(runs) for runs in (0, 8, 16, 48)]
        [8, 12, 24, 60]
    """
    later = [look for look in GATE.looks if look > runs]
    return later[0] if later else round(runs * GATE.later_growth)


class Bounds(NamedTuple):
    """How many standard deviations from 0 an estimate must lie at a look.

    Attributes:
        posterior: Of production's mean logit.
        null: Of the estimate, if the change did nothing.
    """

    posterior: float
    null: float

    @classmethod
    def at(cls, runs: int, horizon: int, candidates: int = 1) -> "Bounds":
        """Set the bounds of a look. An earlier one is stricter.

        Args:
            runs: How many there are so far.
            horizon: How many there would be at the last possible look.
            candidates: How many setups the best is picked from, for Bonferroni's correction.

        Returns:
            The bounds.
        """
        runs, usual = max(runs, 1), GATE.looks[-1]
        last = GATE.null_bound + GATE.null_growth * np.log(max(horizon / usual, 1))
        posterior = GATE.posterior_bound * max(usual / runs, 1) ** GATE.posterior_exponent
        if runs >= horizon:
            posterior = min(posterior, ndtri(1 - TAIL))
        posterior, last = -ndtri(ndtr([-posterior, -last]) / candidates)
        stricter = max(min(horizon, usual) / runs, 1) ** GATE.null_exponent
        return cls(float(posterior), float(last * stricter))


class Predictor(NamedTuple):
    """The weights for a list of runs, and what they leave unknown. No result enters it."""

    tasks: Positions
    places: Positions  # each run's task, as a position in `tasks`
    counts: Positions
    weights: Floats
    covariance: Covariance  # of the tasks' mean readings
    variance: float  # of the error, for a change of the usual scale
    noise: float  # the part of it that is run noise


@dataclass(frozen=True)
class Posterior:
    """Production's mean logit after some runs: a Student t.

    Attributes:
        mean: The weighted sum of the tasks' mean readings.
        scale: How much more this change varies than a usual one.
        freedom: The degrees of freedom.
        null_spread: The standard deviation of `mean` if the readings' signs were flipped at random.
        predictor: The weights, and the variance that `scale` multiplies.
    """

    mean: float
    scale: float
    freedom: float
    null_spread: float
    predictor: Predictor

    def reach(self, bounds: Bounds) -> float:
        """Half the width of the interval at a look with these `bounds`."""
        spread = np.sqrt(self.scale * self.predictor.variance)
        quantile = -stdtrit(self.freedom, ndtr(-bounds.posterior))
        return float(max(quantile * spread, bounds.null * self.null_spread))


class SequentialModel:
    """The task model of readings, for one baseline and one production.

    Args:
        evidence: The two sides, their history, and production's segments.
        repeats: How many runs each train task can have.
        costs: What a run of each train task costs, in any unit.

    Attributes:
        readings: How a run is read.
        model: How the tasks' mean readings relate to production.
        segments: For each segment that must be covered, its train tasks as a mask.
        least_variance: Of the error that no run can remove.
    """

    def __init__(self, evidence: Evidence, repeats: Positions, costs: Floats) -> None:
        self.readings = Readings.fit(evidence, int(repeats.max()))
        self.model = model = TaskModel.fit(evidence, self.readings.past)
        self.segments = [members for members in segment_masks(evidence) if members.any()]
        residual = self.readings.residual * float(model.shares @ model.shares)
        self.least_variance = model.least_variance + residual
        unknown = GATE.unknown_noise * model.smooth.own * (repeats > 1)
        self._noise = np.where(np.isnan(self.readings.noise), unknown, self.readings.noise)
        self._matched = evidence.scoring.pairing == "matched"
        self._order: list[int] = []
        self._choices = self._choose(repeats.copy(), costs)
        self._predictor = lru_cache(maxsize=256)(self._fit_predictor)

    def order(self) -> Iterator[int]:
        """The task of each run, best first. A task comes again when a repeat tells the most."""
        place = 0
        while True:
            if place == len(self._order):
                if (task := next(self._choices, None)) is None:
                    return
                self._order.append(task)
            yield self._order[place]
            place += 1

    def covers(self, tasks: Sequence[int]) -> bool:
        """Whether the `tasks` include one of each segment."""
        return all(members[list(tasks)].any() for members in self.segments)

    def posterior(self, tasks: Sequence[int], readings: Floats) -> Posterior:
        """Estimate production's mean logit.

        Args:
            tasks: Each run's task, as a position.
            readings: Each run's reading.

        Returns:
            The posterior, which without runs is the prior.
        """
        fit = self._predictor(tuple(tasks))
        means = np.bincount(fit.places, readings, len(fit.tasks)) / fit.counts
        freedom = self.model.freedom + len(means)
        scale = (self.model.freedom + means @ fit.covariance.solve(means)) / freedom
        # Unmatched runs of a task share the baseline's, so their signs are not independent.
        terms = (
            (fit.weights / fit.counts)[fit.places] * readings
            if self._matched
            else fit.weights * means
        )
        return Posterior(
            float(terms.sum()), float(scale), freedom, float(np.linalg.norm(terms)), fit
        )

    def chance_to_decide(self, now: Posterior, tasks: Sequence[int], bounds: Bounds) -> float:
        """The predictive probability that a later look decides.

        Args:
            now: The posterior so far.
            tasks: The tasks of all the runs by that look, those so far included.
            bounds: That look's.

        Returns:
            The chance that its interval excludes 0.
        """
        later = self._predictor(tuple(tasks))
        if len(tasks) <= bounds.null**2:  # even if all agree, chance could explain it
            return 0.0
        freedom = self.model.freedom + len(later.tasks)
        reach = Posterior(now.mean, now.scale, freedom, 0.0, later).reach(bounds)
        move = np.sqrt(now.scale * max(now.predictor.variance - later.variance, 1e-12))
        return float(stdtr(now.freedom, (np.array([now.mean, -now.mean]) - reach) / move).sum())

    def _choose(self, left: Positions, costs: Floats) -> Iterator[int]:
        selection = ForwardSelection(self.model, costs**GATE.cost_exponent, self._noise)
        chosen, uncovered, count = np.zeros(len(left), dtype=bool), self.segments, 0
        while (among := left > 0).any():
            # The first look spreads out, whatever history promises of a single task.
            if count < GATE.looks[0] and (among & ~chosen).any():
                among &= ~chosen
            uncovered = [members for members in uncovered if (members & among).any()]
            if uncovered and count >= GATE.free_choices:
                among &= uncovered[0]
            task, _ = selection.add_best(among)
            yield task
            uncovered = [members for members in uncovered if not members[task]]
            chosen[task], left[task], count = True, left[task] - 1, count + 1

    def _fit_predictor(self, runs: tuple[int, ...]) -> Predictor:
        tasks, places, counts = np.unique(
            np.array(runs, dtype=np.intp), return_inverse=True, return_counts=True
        )
        noise, chosen = self._noise[tasks] / counts, self.model.blended.only(tasks)
        covariance = Covariance(chosen.loadings, chosen.own + noise)
        weights = positive_weights(covariance, self.model.link[tasks]) if runs else np.zeros(0)
        from_noise = float(weights**2 @ noise)
        from_tasks = self.model.error_variance(tasks, weights) - self.model.least_variance
        variance = self.least_variance + from_tasks + from_noise
        return Predictor(tasks, places, counts, weights, covariance, variance, from_noise)
