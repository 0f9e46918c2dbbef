"""Small problems with a planted signal in each kind of column."""

from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image

from taskselect.automl import Problem
from taskselect.automl.features.encoding import Encoding
from taskselect.automl.features.views import Features
from taskselect.automl.learners.base import Job
from taskselect.data import Objective, Part

auc = Objective().quality


def numeric(labels, rng):
    return {
        "signal": 1.7e9 + 2.5 * labels + rng.normal(size=len(labels)),  # like a timestamp
        "skewed": np.exp(20 * rng.normal(size=len(labels))),
        "constant": np.ones(len(labels)),
    }


def missing(labels, rng):
    """Only the gaps tell."""
    gaps = labels != (rng.random(len(labels)) < 0.05)
    return {
        "gappy": np.where(gaps, np.nan, rng.normal(size=len(labels))),
        "empty": np.full(len(labels), np.nan),
    }


def categorical(labels, rng):
    """Forty levels that tell, and thousands that do not and are mostly unseen in training."""
    levels = np.array([f"level {2 * rng.integers(20) + label}" for label in labels], object)
    levels[rng.random(len(labels)) < 0.05] = None
    ids = pd.Categorical(rng.integers(5000, size=len(labels)), range(5000))
    return {"a,b: [c]": pd.Categorical(levels), "id": ids.rename_categories(str)}


def text(labels, rng):
    moods = [["awful", "dull", "ennuyé"], ["great", "moving", "素晴らしい"]]
    texts = [f"A {rng.choice(moods[label])} film, no. {rng.integers(50)}!" for label in labels]
    texts[::23], texts[::29] = [None] * len(texts[::23]), [""] * len(texts[::29])
    return {"review": pd.array(texts, "str"), "blank": pd.array([None] * len(texts), "str")}


def mixed(labels, rng):
    return (
        numeric(labels, rng) | missing(labels, rng) | categorical(labels, rng) | text(labels, rng)
    )


def crossed(labels, rng):
    """An exclusive or, which no linear model can learn."""
    left = rng.normal(size=len(labels))
    return {
        "left": left,
        "right": np.abs(rng.normal(size=len(labels))) * np.sign(left) * (labels - 0.5),
    }


def noisy(labels, rng):
    return {f"x{index}": 0.5 * labels + rng.normal(size=len(labels)) for index in range(4)}


def wide(labels, rng):
    noise = {f"x{index}": rng.normal(size=len(labels)) for index in range(60)}
    return noise | numeric(labels, rng)


def constant(labels, rng):
    return {"one": np.ones(len(labels)), "same": pd.Categorical(["a"] * len(labels))}


def blank(labels, rng):
    """A wide table with a text column, and no value anywhere."""
    empty = {f"x{index}": np.full(len(labels), np.nan) for index in range(50)}
    return empty | {"note": pd.array([None] * len(labels), "str")}


def image_file(array, format="PNG"):
    file = BytesIO()
    Image.fromarray(array).save(file, format)
    return file.getvalue()


def pictures(labels, rng):
    """A bar that lies or stands, anywhere in an image of any size, mode and format."""
    cells = []
    for row, label in enumerate(labels):
        side = rng.integers(10, 20)
        array = rng.integers(40, size=(side, side), dtype=np.uint8)
        array[rng.integers(2, side - 2)] = 255
        array = array.T if label else array
        variants = [array, np.dstack([array] * 3), array.astype(np.uint16) * 257]
        variants.append(np.dstack([0 * array] * 3 + [array]))
        cells.append(image_file(variants[row % 4], "JPEG" if row % 4 == 1 else "PNG"))
    cells[::50] = [None] * len(cells[::50])
    return {"photo": pd.array(cells, pd.ArrowDtype(pa.large_binary()))}


def unspaced(labels, rng):
    """No two texts are alike, and one character tells."""
    filler = list("天地山水风雨花草鸟鱼日月星云")
    parts = [[*rng.choice(filler, 11), "坏好"[label]] for label in labels]
    return {"review": pd.array(["".join(rng.permutation(part)) for part in parts], "str")}


def make_typed_problem(kind, cache, column="all", classes=4, rows=240, metric=None):
    """A problem whose columns tell a hidden group, and its test labels.

    A multiclass task's last class has two rows, both in training. A regression target has a heavy
    tail, and is far from 0.
    """
    rng, size = np.random.default_rng(0), rows + 200
    groups = np.arange(size) % (classes - 1)
    columns = {
        "number": groups + rng.normal(0, 0.1, size),
        "level": pd.Categorical([f"l{group}-{rng.integers(7)}" for group in groups]),
        "text": pd.array([f"about topic{g} and thing{rng.integers(9)}" for g in groups], "str"),
    }
    table = pd.DataFrame(columns if column == "all" else {column: columns[column]})
    labels = {
        "binary": (groups > 0).astype(np.int8),
        "multiclass": np.where(np.arange(size) < 2, classes - 1, groups).astype(np.int32),
        "regression": 1e9 + 1e6 * (10 * groups + rng.pareto(2.5, size)),
    }[kind]
    objective = Objective.of(kind, classes if kind == "multiclass" else 2, metric)
    cache = cache / f"{kind}-{column}-{classes}-{rows}"
    return _split(table, labels, rows, cache, objective=objective)


def skill(problem, labels, predictions):
    """The share of the constant model's log loss or RMSE that the predictions remove."""
    train, classes = problem.train.labels, problem.objective.n_classes
    constant = np.bincount(train) / len(train) if classes > 2 else train.mean()
    quality = problem.objective.quality
    return 1 - quality(labels, predictions) / quality(labels, [constant] * len(labels))


def make_problem(columns, cache, rows=300, **more):
    """The problem, and its test labels."""
    rng = np.random.default_rng(0)
    labels = (rng.random(rows + 200) < 0.4).astype(np.int8)
    table = pd.DataFrame(columns(labels, rng))
    return _split(table, labels, rows, cache / columns.__name__, **more)


def _split(table, labels, rows, cache, **more):
    train, validation, test = (
        Part(table.iloc[part], labels[part])
        for part in (slice(rows), slice(rows, rows + 100), slice(rows + 100, None))
    )
    return Problem(train, validation, test.features, cache, **more), test.labels


def make_job(learner, problem, out_of_time=lambda: False, **changes):
    settings = {**learner.defaults, **changes}
    data = Features(problem).view(Encoding.among(settings))
    return Job(data, settings, np.random.default_rng(0), out_of_time)
