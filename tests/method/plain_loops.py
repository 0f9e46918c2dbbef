"""The paper's algorithms as plain loops over dicts, sharing no code with the product.

The array code is tested, and timed, against these.
"""

import math
from statistics import StatisticsError, correlation, fmean, pstdev


def logit(p):
    return math.log(p / (1 - p))


def eval_system_change(tasks, change, qualities):
    """Algorithm 4. `qualities[task][setup]` is a list, with None for a failed run."""
    logits = []
    for task in tasks:
        old, new = (
            [-math.inf if quality is None else quality for quality in qualities[task][setup]]
            for setup in change
        )
        credits = [1 if b > a else 0.5 if b == a else 0 for a in old for b in new]
        if credits:
            edge = min(1 / (2 * len(credits)), 0.25)
            logits.append(logit(min(max(fmean(credits), edge), 1 - edge)))
    return 1 / (1 + math.exp(-fmean(logits)))


def eval_filter(filtered, holdout, change, qualities):
    """Algorithm 3's loss, and its excess over the entropy of t."""
    y = eval_system_change(filtered, change, qualities)
    t = eval_system_change(holdout, change, qualities)
    loss = -(t * math.log(y) + (1 - t) * math.log(1 - y))
    return loss, loss + t * math.log(t) + (1 - t) * math.log(1 - t)


def voting_filter(train, holdout, length, similarity):
    """Algorithms 1 and 9."""
    votes, summed = dict.fromkeys(train, 0), dict.fromkeys(train, 0.0)
    for voter in holdout:
        similarities = {task: similarity(task, voter) for task in train}
        for task in sorted(train, key=lambda task: (-similarities[task], task))[:length]:
            votes[task] += 1
        for task in train:
            summed[task] += similarities[task]
    return sorted(train, key=lambda task: (-votes[task], -summed[task], task))[:length]


def one_descriptor(descriptors, name):
    """Algorithm 2 on a raw descriptor."""
    return lambda task, voter: -abs(descriptors[task][name] - descriptors[voter][name])


def all_descriptors(descriptors, tasks):
    """Algorithm 2 on every descriptor, standardised over `tasks`."""
    points = {task: [] for task in tasks}
    for name in descriptors[tasks[0]]:
        scale = math.log1p if name.startswith("n_") else float
        values = [scale(descriptors[task][name]) for task in tasks]
        mean, spread = fmean(values), pstdev(values)
        for task, value in zip(tasks, values, strict=True):
            points[task].append((value - mean) / spread if spread else 0.0)
    return lambda task, voter: -math.dist(points[task], points[voter])


def oracle(qualities):
    """Algorithm 8."""

    def means(task):
        finished = {
            setup: [quality for quality in runs if quality is not None]
            for setup, runs in qualities[task].items()
        }
        return {setup: fmean(runs) for setup, runs in finished.items() if runs}

    def similarity(task, voter):
        ours, theirs = means(task), means(voter)
        setups = [setup for setup in ours if setup in theirs]
        try:
            return correlation([ours[one] for one in setups], [theirs[one] for one in setups])
        except StatisticsError:
            return -math.inf

    return similarity


def as_dicts(log):
    """A log's descriptors and qualities in the shapes that these functions take."""
    qualities = {task: {setup: [] for setup in log.setups} for task in log.task_names}
    for run in log.runs.itertuples():
        qualities[run.task][run.setup].append(None if math.isnan(run.quality) else run.quality)
    return log.descriptors.to_dict("index"), qualities


def task_logit(old, new, pairing, ties):
    """Algorithm 4 on one task, under any rules, from each setup's scores by repeat."""
    pairs = [(old[i], new[j]) for i in old for j in new if pairing == "all" or i == j]
    if not pairs:
        return math.nan
    tie = 0.5 if ties == "half" else 0
    won = fmean(1 if b > a else tie if b == a else 0 for a, b in pairs)
    edge = min(1 / (2 * len(pairs)), 0.25)
    return logit(min(max(won, edge), 1 - edge))
