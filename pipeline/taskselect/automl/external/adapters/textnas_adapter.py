"""A small architecture search for text, with shared weights.

The space follows TextNAS (Wang et al., AAAI 2020): each layer is a convolution, a pooling, a
recurrence or self-attention, reads one earlier layer and may add others. In place of its learned
controller, the shared weights are trained on a random architecture for each batch, and then
evolution searches with them. The winner is trained further, alone.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from taskselect_adapter import Problem, Result, Trial, serve
from torch import Tensor, nn
from torch.nn import functional

_PADDING, _UNKNOWN = 0, 1
_HEADS = 4
_BATCH, _PREDICTION_BATCH = 32, 128
_SHARED_UNTIL, _SEARCH_UNTIL = 0.45, 0.7  # shares of a budget in seconds
_RANDOM_TRIALS, _PARENTS = 8, 4
_PATIENCE = 2


class _Convolution(nn.Conv1d):
    def forward(self, x: Tensor, _: Tensor) -> Tensor:
        return super().forward(x.relu().mT).mT


class _Pooling(nn.Module):
    def __init__(self, pool: Callable[..., Tensor]) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, x: Tensor, _: Tensor) -> Tensor:
        return self.pool(functional.pad(x.mT, (1, 1)), 3, 1).mT


class _Recurrence(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.GRU(width, width, batch_first=True) for _ in range(2))

    def forward(self, x: Tensor, is_word: Tensor) -> Tensor:
        # Each text is turned round within its own length, so that no state has read padding.
        order = (is_word.sum(1, keepdim=True) - 1 - torch.arange(x.shape[1])) % x.shape[1]
        order = order[..., None].expand_as(x)
        return self.ahead(x)[0] + self.back(x.gather(1, order))[0].gather(1, order)


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.MultiheadAttention(width, _HEADS, batch_first=True)

    def forward(self, x: Tensor, is_word: Tensor) -> Tensor:
        return x + self.attend(x, x, x, key_padding_mask=~is_word, need_weights=False)[0]


OPERATIONS: dict[str, Callable[[int], nn.Module]] = {
    **{
        f"convolution_{size}": lambda width, size=size: _Convolution(
            width, width, size, padding="same"
        )
        for size in (1, 3, 5, 7)
    },
    "max_pooling": lambda _: _Pooling(functional.max_pool1d),
    "mean_pooling": lambda _: _Pooling(functional.avg_pool1d),
    "recurrence": _Recurrence,
    "attention": _Attention,
}


@dataclass(frozen=True)
class Layer:
    """One layer's choices. Output 0 is the embedding, and output n is that of layer n."""

    operation: str
    input: int
    skips: tuple[int, ...]

    @classmethod
    def random(cls, earlier: int, rng: np.random.Generator) -> Layer:
        """Draw a layer that has `earlier` outputs before it."""
        skips = tuple(np.flatnonzero(rng.random(earlier) < 0.5).tolist())
        return cls(str(rng.choice(list(OPERATIONS))), int(rng.integers(earlier)), skips)


Architecture = tuple[Layer, ...]


class Supernet(nn.Module):
    """The weights of every operation at every depth. An architecture picks a network from them."""

    def __init__(self, words: int, width: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width, padding_idx=_PADDING)
        self.embedding.weight.data *= 0.1  # or a rare word would stay mostly noise
        self.layers = nn.ModuleList(
            nn.ModuleDict({name: make(width) for name, make in OPERATIONS.items()})
            for _ in range(layers)
        )
        self.mix = nn.Parameter(torch.zeros(layers))
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(2 * width, outputs)

    def forward(self, words: Tensor, architecture: Architecture) -> Tensor:
        """Map word numbers, shape (texts, length), to logits, shape (texts, outputs)."""
        is_word = words != _PADDING
        mask = is_word[..., None]
        outputs = [self.dropout(self.embedding(words))]
        for operations, layer in zip(self.layers, architecture):
            x = operations[layer.operation](outputs[layer.input], is_word)
            x = sum((outputs[skip] for skip in layer.skips), x)
            # Batch normalisation would keep statistics that fit no one architecture.
            outputs.append(functional.layer_norm(x, x.shape[-1:]) * mask)
        x = torch.stack(outputs[1:], dim=-1) @ self.mix.softmax(0)
        pooled = [x.masked_fill(~mask, -math.inf).amax(1), x.sum(1) / mask.sum(1)]
        return self.head(self.dropout(torch.cat(pooled, dim=1)))

    def draw(self, rng: np.random.Generator) -> Architecture:
        """Return a random architecture."""
        return tuple(Layer.random(depth + 1, rng) for depth in range(len(self.layers)))


class _Search:
    def __init__(self, problem: Problem, layers: int, width: int, words: int, length: int) -> None:
        self.problem, self.rng = problem, np.random.default_rng(problem.seed)
        parts = [[text.split()[:length] for text in part] for part in problem.texts()]
        counts = Counter(word for text in parts[0] for word in text)
        known = [word for word, count in counts.most_common(words) if count > 1]
        numbers = {word: number for number, word in enumerate(known, _UNKNOWN + 1)}
        self.train, self.validation, self.test = (
            [torch.tensor([numbers.get(w, _UNKNOWN) for w in text] or [_UNKNOWN]) for text in part]
            for part in parts
        )
        self.labels = torch.tensor(problem.train_labels)
        self.net = Supernet(len(known) + 2, width, layers, problem.n_classes)
        self.optimizer = torch.optim.Adam(self.net.parameters(), 3e-3, fused=True)

    def is_past(self, share: float) -> bool:
        seconds = self.problem.seconds
        return seconds is not None and self.problem.elapsed() >= share * seconds

    def fit(
        self, choose: Callable[[], Architecture], rate: Callable[[], float], until: float
    ) -> float:
        """Train until `rate` stops rising, keep the weights at its highest, and return that."""
        began = self.problem.elapsed()
        best, stale, weights = rate(), 0, self._weights()
        if self.problem.seconds:  # leave time to rate the last epoch
            until -= (self.problem.elapsed() - began) / self.problem.seconds
        while stale < _PATIENCE:
            self._epoch(choose, until)
            stale += 1
            if (quality := rate()) > best:
                best, stale, weights = quality, 0, self._weights()
            if self.is_past(until):
                break
        self.net.load_state_dict(weights)
        return best

    def predict(self, texts: list[Tensor], architecture: Architecture) -> np.ndarray:
        self.net.eval()
        logits = torch.empty(len(texts), self.problem.n_classes)
        with torch.no_grad():
            for rows in _batches(texts, _PREDICTION_BATCH):
                logits[rows] = self.net(_padded(texts, rows), architecture)
        probabilities = logits.double().softmax(1).numpy()
        return probabilities[:, 1] if self.problem.type == "binary" else probabilities

    def quality(self, architecture: Architecture) -> float:
        return self.problem.quality(self.predict(self.validation, architecture))

    def _epoch(self, choose: Callable[[], Architecture], until: float) -> None:
        self.net.train()
        batches = _batches(self.train, _BATCH, noise=self.rng.uniform(0.8, 1.2, len(self.train)))
        for index in self.rng.permutation(len(batches)):
            rows = batches[index]
            logits = self.net(_padded(self.train, rows), choose())
            self.optimizer.zero_grad()
            functional.cross_entropy(logits, self.labels[rows]).backward()
            self.optimizer.step()
            if self.is_past(until):
                break

    def _weights(self) -> dict[str, Tensor]:
        return {name: value.clone() for name, value in self.net.state_dict().items()}


def _batches(texts: list[Tensor], size: int, noise: Any = 1) -> list[np.ndarray]:
    """Rows of like length go together, which spares padding."""
    order = np.argsort(np.array([len(text) for text in texts]) * noise, kind="stable")
    return [order[start : start + size] for start in range(0, len(order), size)]


def _padded(texts: list[Tensor], rows: np.ndarray) -> Tensor:
    return nn.utils.rnn.pad_sequence([texts[row] for row in rows], batch_first=True)


def _propose(tried: dict[Architecture, float], net: Supernet, rng: Any) -> Architecture:
    """One of the best so far with one layer drawn anew; at first, and if that is known, any."""
    fresh = net.draw(rng)
    if len(tried) < _RANDOM_TRIALS:
        return fresh
    parent = sorted(tried, key=tried.__getitem__)[-1 - rng.integers(_PARENTS)]
    depth = rng.integers(len(parent))
    child = (*parent[:depth], fresh[depth], *parent[depth + 1 :])
    return fresh if child in tried else child


def _params(architecture: Architecture) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for number, layer in enumerate(architecture, 1):
        params[f"layer_{number}"] = layer.operation
        params[f"layer_{number}_input"] = layer.input
        params[f"layer_{number}_skips"] = " ".join(map(str, layer.skips)) or "none"
    return params


def search(
    problem: Problem, layers: int = 4, width: int = 32, words: int = 20_000, length: int = 128
) -> Result:
    """Train the shared weights, search with them, and train the winner.

    Args:
        problem: The task and its budget.
        layers: The depth of every architecture.
        width: The size of the embeddings and of each layer's output, a multiple of 4.
        words: The largest vocabulary.
        length: How many of a text's first words are read.

    Returns:
        The predictions. The last trial is the winner's, and the others are at a fidelity of 0.5.
    """
    torch.manual_seed(problem.seed)
    run = _Search(problem, layers, width, words, length)
    net, rng = run.net, run.rng
    probes = [net.draw(rng) for _ in range(2)]
    run.fit(lambda: net.draw(rng), lambda: sum(map(run.quality, probes)), _SHARED_UNTIL)

    tried: dict[Architecture, float] = {}
    trials: list[Trial] = []

    def record(architecture: Architecture, quality: float, fidelity: float, began: float) -> None:
        now = problem.elapsed()
        trials.append(Trial(_params(architecture), quality, "complete", fidelity, now - began, now))

    while len(trials) + 1 != problem.trials and not run.is_past(_SEARCH_UNTIL):
        began, architecture = problem.elapsed(), _propose(tried, net, rng)
        tried[architecture] = run.quality(architecture)
        record(architecture, tried[architecture], 0.5, began)

    began, winner = problem.elapsed(), max(tried, key=tried.__getitem__, default=probes[0])
    record(winner, run.fit(lambda: winner, lambda: run.quality(winner), 0.97), 1.0, began)
    predictions = (run.predict(part, winner) for part in (run.validation, run.test))
    return Result(*predictions, trials, family="textnas", best_params=_params(winner))


def _warm_up(_: Problem) -> None:
    torch.optim.Adam([torch.zeros(1)])  # the first optimizer imports for seconds


if __name__ == "__main__":
    serve(search, prepare=_warm_up)
