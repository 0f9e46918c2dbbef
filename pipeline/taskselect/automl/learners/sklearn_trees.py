"""Boosted trees and random forests from scikit-learn."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeRegressor

from taskselect.automl.arrays import Matrix, Vector, dense
from taskselect.automl.learners.base import Checkpoint, Job, log_odds
from taskselect.automl.learners.trees import (
    BoostedTrees,
    RandomForest,
    affordable_bins,
    affordable_share,
)


class SklearnBoosting(BoostedTrees):
    """A step is a warm start, and cannot be cut short."""

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        settings = job.settings
        edges, train, validation = _binned(job)
        model = HistGradientBoostingClassifier(
            learning_rate=settings["learning_rate"],
            max_leaf_nodes=settings["leaves"],
            min_samples_leaf=settings["min_leaf"],
            l2_regularization=settings["l2"],
            max_features=settings["column_share"] * affordable_share(job),
            max_bins=len(edges) + 1,
            early_stopping=False,
            warm_start=True,
            random_state=job.seed(),
        )

        def predict(count: int, matrix: Matrix) -> Vector:
            stages = model.staged_decision_function(_bin(matrix, edges))
            return next(islice(stages, count - 1, None))

        count = 0
        for step in range(self.steps):
            count += 1 if job.out_of_time() else self.trees_in_step(job, step)
            model.set_params(max_iter=count).fit(train, job.data.labels)
            yield Checkpoint(model.decision_function(validation), partial(predict, count))


class SklearnForest(RandomForest):
    """Bags scikit-learn's trees one by one, since its forests cannot be stopped between trees."""

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        labels = job.data.labels.astype(float)
        train, validation = np.asfortranarray(dense(job.data.train)), dense(job.data.validation)
        options = _tree_options(job)
        trees, total = [], np.zeros(len(validation))
        for step in range(self.steps):
            for _ in job.repeat(self.trees_in_step(step)):
                drawn = np.zeros(len(labels))
                drawn[job.rng.choice(len(labels), self.rows_per_tree(job), replace=False)] = 1
                with config_context(skip_parameter_validation=True, assume_finite=True):
                    tree = DecisionTreeRegressor(**options)
                    trees.append(tree.fit(train, labels, drawn, check_input=False).tree_)
                total += trees[-1].predict(validation).ravel()
            yield Checkpoint(log_odds(total / len(trees)), partial(_vote, tuple(trees)))


def _tree_options(job: Job) -> dict[str, Any]:
    settings = job.settings
    columns = settings["column_share"] * affordable_share(job) * job.data.train.shape[1]
    options = {
        "max_leaf_nodes": settings["leaves"],
        "max_features": math.ceil(columns),
        "random_state": np.random.RandomState(job.seed()),  # a seed per tree is slow to expand
    }
    if settings["random_splits"]:
        # With a limit on leaves, a random split that breaks it would end a branch of any size.
        return options | {"splitter": "random", "min_samples_split": 2 * settings["min_leaf"]}
    return options | {"min_samples_leaf": settings["min_leaf"]}


def _vote(trees: tuple[Any, ...], matrix: Matrix) -> Vector:
    rows = dense(matrix)
    return log_odds(np.mean([tree.predict(rows).ravel() for tree in trees], axis=0))


def _binned(job: Job) -> tuple[Matrix, Matrix, Matrix]:
    """Each warm start bins its data anew, which is quick only if they are binned already."""
    data = job.data
    if "sklearn bins" not in data.derived:
        bins = min(affordable_bins(job, BoostedTrees.bins_in_all), 255)
        ordered = np.sort(dense(data.train), axis=0)
        known = (~np.isnan(ordered)).sum(axis=0)
        edges = np.take_along_axis(ordered, np.arange(bins - 1)[:, None] * known // (bins - 1), 0)
        data.derived["sklearn bins"] = edges, _bin(data.train, edges), _bin(data.validation, edges)
    return data.derived["sklearn bins"]


def _bin(matrix: Matrix, edges: Matrix) -> Matrix:
    values = dense(matrix)
    bins = [ends.searchsorted(column) for ends, column in zip(edges.T, values.T, strict=True)]
    return np.where(np.isnan(values.T), np.nan, bins).T
