"""Bayesian optimization: fit a model of quality, and try the candidate that it likes best."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.checks import check_count
from taskselect.automl.optimizers.base import Objective, Optimizer
from taskselect.automl.optimizers.points import Points
from taskselect.automl.system import Params
from taskselect.errors import unknown_name

_ACQUISITIONS = ("pi", "ei", "ucb", "thompson")
_UCB_DEVIATIONS = 2.0
_PI_MARGIN = 0.1  # without one, PI creeps along in tiny steps
_LEADERS = 3  # half the candidates are their neighbours
_MOST_OBSERVATIONS = 200  # the best half and the latest, so that a proposal's cost is bounded
_TUNE_AFTER_GROWTH = 1.5
_FOREST_TREES = 10


class Belief(ABC):
    """What one run has learnt about quality. Scores are standard normal, higher is better."""

    @abstractmethod
    def fit(self, points: Matrix, scores: Vector) -> None: ...

    @abstractmethod
    def predict(self, points: Matrix) -> tuple[Vector, Vector]:
        """The mean and the standard deviation."""

    @abstractmethod
    def draw(self, points: Matrix) -> Vector:
        """One plausible function's values."""


class BayesianOptimizer(Optimizer):
    def __init__(
        self, acquisition: str = "ei", startup_trials: int = 6, candidates: int = 200
    ) -> None:
        if acquisition not in _ACQUISITIONS:
            raise unknown_name("optimizer.acquisition", str(acquisition), _ACQUISITIONS)
        self.acquisition = acquisition
        self.startup_trials = check_count("optimizer.startup_trials", startup_trials, least=2)
        self.candidates = check_count("optimizer.candidates", candidates, least=2)

    @abstractmethod
    def belief(self, rng: np.random.Generator) -> Belief: ...

    def run(self, objective: Objective, starts: Sequence[Params], seed: int) -> None:
        rng = np.random.default_rng(seed)
        points, belief = Points(objective.space), self.belief(rng)
        tried: list[Vector] = []
        qualities: list[float] = []
        while objective.progress() < 1:
            if len(tried) < len(starts):
                params = starts[len(tried)]
            elif len(tried) < self.startup_trials:
                params = points.configuration(points.random(1, rng)[0])
            else:
                params = self._propose(points, belief, np.array(tried), np.array(qualities), rng)
            trial = objective.evaluate(params)
            tried.append(points.of(params))
            qualities.append(-np.inf if trial is None or trial.quality is None else trial.quality)

    def _propose(
        self,
        points: Points,
        belief: Belief,
        tried: Matrix,
        qualities: Vector,
        rng: np.random.Generator,
    ) -> Params:
        best_first = np.argsort(-qualities, kind="stable")
        half = _MOST_OBSERVATIONS // 2
        used = np.union1d(best_first[:half], np.arange(len(tried))[-half:])
        # Ranks, so that one dreadful trial does not flatten the differences among good ones.
        scores = ndtri((rankdata(qualities[used]) - 0.5) / len(used))
        belief.fit(points.embed(tried[used]), scores)
        local = points.near(tried[best_first[:_LEADERS]], self.candidates // 2, rng)
        candidates = np.vstack([local, points.random(self.candidates - len(local), rng)])
        worth = acquire(self.acquisition, belief, points.embed(candidates), scores.max())
        return points.configuration(candidates[worth.argmax()])


def acquire(acquisition: str, belief: Belief, candidates: Matrix, best: float) -> Vector:
    if acquisition == "thompson":
        return belief.draw(candidates)
    mean, deviation = belief.predict(candidates)
    if acquisition == "ucb":
        return mean + _UCB_DEVIATIONS * deviation
    deviation = np.maximum(deviation, 1e-6)
    if acquisition == "pi":
        return ndtr((mean - best - _PI_MARGIN) / deviation)
    lead = (mean - best) / deviation
    return deviation * (lead * ndtr(lead) + np.exp(-(lead**2) / 2) / np.sqrt(2 * np.pi))


class GaussianProcess(BayesianOptimizer):
    def belief(self, rng: np.random.Generator) -> Belief:
        return _ProcessBelief(rng)


class Forest(BayesianOptimizer):
    """A random forest as the model, as in SMAC: its trees' disagreement is the uncertainty."""

    def belief(self, rng: np.random.Generator) -> Belief:
        return _ForestBelief(rng)


class _ProcessBelief(Belief):
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._signal = kernels.Matern(1.5, (0.5, 5), nu=2.5)
        self._noise = kernels.WhiteKernel(0.1, (0.001, 0.5))
        self._tuned_on = 0

    def fit(self, points: Matrix, scores: Vector) -> None:
        if len(scores) >= _TUNE_AFTER_GROWTH * self._tuned_on:  # tuning costs as much as a trial
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                tuned = GaussianProcessRegressor(self._signal + self._noise).fit(points, scores)
            self._signal, self._noise = tuned.kernel_.k1, tuned.kernel_.k2
            self._tuned_on = len(scores)
        # With the noise as `alpha`, predictions are of the function and not of a noisy trial.
        self._process = GaussianProcessRegressor(
            self._signal, alpha=self._noise.noise_level, optimizer=None
        ).fit(points, scores)

    def predict(self, points: Matrix) -> tuple[Vector, Vector]:
        return self._process.predict(points, return_std=True)

    def draw(self, points: Matrix) -> Vector:
        mean, covariance = self._process.predict(points, return_cov=True)
        covariance += 1e-6 * np.eye(len(points))
        return self._rng.multivariate_normal(mean, covariance, method="cholesky")


class _ForestBelief(Belief):
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def fit(self, points: Matrix, scores: Vector) -> None:
        seed = int(self._rng.integers(2**31))
        forest = RandomForestRegressor(_FOREST_TREES, max_features=0.8, random_state=seed)
        self._trees = forest.fit(points, scores).estimators_

    def predict(self, points: Matrix) -> tuple[Vector, Vector]:
        votes = np.array([tree.predict(points) for tree in self._trees])
        return votes.mean(axis=0), votes.std(axis=0)

    def draw(self, points: Matrix) -> Vector:
        return self._trees[self._rng.integers(len(self._trees))].predict(points)
