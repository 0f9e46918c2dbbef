"""Encodings of text columns: hashed word and character n-grams, kept sparse."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from taskselect.automl.arrays import Labels, Matrix, Vector
from taskselect.automl.features.block import Block, Columns, out_of_fold, standardise

_HASHING: dict[str, Any] = {
    "n_features": 2**22,
    "alternate_sign": False,
    "norm": None,
    "dtype": np.float32,
}
_MOST_NGRAMS = 100_000
_MOST_ENTRIES_PER_ROW = 400


def words(columns: Columns) -> Block:
    """TF-IDF of words, punctuation marks and their pairs, most telling first."""
    return _encode(columns, _count_words)


def characters(columns: Columns) -> Block:
    """TF-IDF of runs of 2 to 5 characters inside words, most telling first."""
    return _encode(columns, _count_characters)


def bayes_score(words: Block, labels: Labels) -> Block:
    """Text's target encoding: each row's naive Bayes score, learnt from the other rows."""
    present = _presence(words.matrix)
    lengths = np.sqrt(np.diff(present.indptr) + 1)

    def score(known: NDArray[Any], rows: NDArray[Any]) -> Vector:
        return present[rows] @ _log_ratios(present[known], labels[known]) / lengths[rows]

    scores = standardise(out_of_fold(labels, len(lengths), score), len(labels)) / 2
    return Block(scores[:, None].astype(np.float32), np.array([-1], np.int32))


def weigh(tf_idf: Matrix, labels: Labels, weighting: str) -> Matrix:
    """Rows of unit length. `bayes` weighs an n-gram by how far it leans to one class."""
    if tf_idf.shape[1] == 0:
        return tf_idf
    if weighting == "tfidf":
        return normalize(tf_idf)
    present = _presence(tf_idf)
    present.data *= _log_ratios(present[: len(labels)], labels)[present.indices]
    return normalize(present, copy=False)


def _count_words(texts: pd.Series) -> Matrix:
    tokens = r"\w+|[^\w\s]"
    return HashingVectorizer(token_pattern=tokens, ngram_range=(1, 2), **_HASHING).transform(texts)


def _count_characters(texts: pd.Series) -> Matrix:
    """Each distinct word is cut up once, which is several times faster than each text."""
    split = [text.split() for text in texts]
    codes, distinct = pd.factorize(np.array([word for row in split for word in row], object))
    ends = np.r_[0, np.cumsum([len(row) for row in split])]
    entries = np.ones(len(codes), np.float32), codes, ends
    word_counts = sparse.csr_matrix(entries, shape=(len(texts), len(distinct) + 1))
    cutter = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **_HASHING)
    return word_counts @ cutter.transform([*distinct, ""])


def _encode(columns: Columns, count: Callable[[pd.Series], Matrix]) -> Block:
    labels = columns.labels
    block = columns.encode(lambda column: _tf_idf(count(column.fillna("")), labels))
    order = np.argsort(-_relevance(block.matrix[: len(labels)], labels), kind="stable")
    return Block(block.matrix[:, order].sorted_indices(), block.sources[order])


def _tf_idf(counts: Matrix, labels: Labels) -> Matrix:
    """Keep n-grams seen twice in training. Long texts lose the least telling, for speed."""
    train = counts[: len(labels)]
    frequency = np.bincount(train.indices, minlength=counts.shape[1])
    kept = np.flatnonzero(frequency >= 2)
    kept = kept[np.argsort(-frequency[kept], kind="stable")[:_MOST_NGRAMS]]
    worth = _relevance(train[:, kept], labels) / frequency[kept]
    kept = kept[np.argsort(-worth, kind="stable")]
    kept = kept[frequency[kept].cumsum() <= _MOST_ENTRIES_PER_ROW * len(labels)]
    matrix = counts[:, kept]
    rarity = 1 + np.log((1 + len(labels)) / (1 + frequency[kept]))
    matrix.data = ((1 + np.log(matrix.data)) * rarity[matrix.indices]).astype(np.float32)
    return matrix


def _presence(matrix: Matrix) -> Matrix:
    entries = np.ones_like(matrix.data), matrix.indices, matrix.indptr
    return sparse.csr_matrix(entries, shape=matrix.shape)


def _relevance(train: Matrix, labels: Labels) -> Vector:
    """The chi-squared statistic of each n-gram's presence, up to a constant."""
    present = _presence(train)
    frequency = np.bincount(train.indices, minlength=train.shape[1])
    return (present.T @ (labels - labels.mean())) ** 2 / np.maximum(frequency, 1)


def _log_ratios(present: Matrix, labels: Labels) -> Vector:
    positive, negative = (present.T @ (labels == side).astype(np.float32) + 1 for side in (1, 0))
    return np.log(positive / positive.sum()) - np.log(negative / negative.sum())
