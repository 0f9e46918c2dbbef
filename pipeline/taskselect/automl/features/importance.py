"""Which columns of a wide table matter."""

import numpy as np
from sklearn.tree import ExtraTreeRegressor

from taskselect.automl.arrays import Labels, Matrix, Vector

_TREES = 12
_MOST_CELLS = 600_000  # that one tree sees


def importances(train: Matrix, labels: Labels) -> Vector:
    """Each column's gain in a few random trees, which also find columns that act only together."""
    n_rows, n_columns = train.shape
    if n_columns == 0:
        return np.zeros(0)
    rng = np.random.default_rng(0)
    gains = np.zeros(n_columns)
    for seed in range(_TREES):
        rows = rng.permutation(n_rows)[: max(1000, _MOST_CELLS // n_columns)]
        tree = ExtraTreeRegressor(
            max_features=min(200, n_columns // 2 + 1),
            min_samples_leaf=5,
            max_leaf_nodes=48,
            random_state=seed,
        )
        sample = np.asfortranarray(np.nan_to_num(train[rows], copy=False))
        gains += tree.fit(sample, labels[rows]).feature_importances_
    return gains
