"""Every constant of the task model and of the gate. Each log gets the same.

`docs/calibrated.md` and `docs/gate-method.md` give the formulas in which they stand.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConstants:
    """Of the task model, the calibrated filter and a plan's interval."""

    # The kernel. Variances are of logits.
    level_variance: float = 0.5  # smaller than past changes', since close calls matter most
    usual_variance: float = 1.5  # over tasks, without history
    least_variance: float = 0.05  # added to history's, which may be all ties
    part_share: float = 0.6  # each part's; over a half, as the level absorbs some of the smooth one
    segment_share: float = 0.3  # a segment's level, as a share of the smooth part
    least_relevance: float = 2.0  # in sums of squares that a useless feature explains by chance
    shift_relevance: float = 2.0  # per squared standard deviation between the two sides' means
    relevance_tasks: int = 100  # the most tasks that count toward a feature's relevance

    # History and production's outcomes.
    kernel_worth: float = 6.0  # the prior sample size, in past changes
    outcome_worth: float = 1.5  # added to that for each outcome, which fits history a second time
    outcome_ridge: float = 0.25  # the penalty, as a share of one change's sum of squares
    baseline_outcomes: float = 0.9  # the weight of the outcomes that involve the baseline

    # The choice of tasks.
    least_weight: float = 0.1  # as a share of an equal weight
    cost_exponent: float = 0.25  # at 1, the time goes on cheap tasks that all err alike
    segment_tasks: float = 0.5  # the most of a plan's tasks, or time, that covers segments

    # The prior degrees of freedom of a change's scale.
    freedom_with_history: float = 4.0
    freedom_without_history: float = 2.0
    reduction_freedom: float = 4.0
    usual_reduction_spread: float = 0.1  # of error reductions over tasks, without history

    # Limits that bound the work.
    max_features: int = 100
    max_setups: int = 100
    max_pairs: int = 100  # among the earlier setups; each is also paired with the baseline
    max_outcomes: int = 500
    train_landmarks: int = 200
    holdout_landmarks: int = 100


@dataclass(frozen=True)
class GateConstants:
    """Of the gate's readings, order and stopping rule."""

    # Readings.
    sign_share: float = 0.3  # so that a small but consistent gain is still seen
    noise_width: float = 2.0  # the scale, in standard deviations of a paired difference
    difference_width: float = 0.75  # the same without repeats, in usual differences
    noise_shrinkage: float = 0.15  # the weight of the pooled noise, against 1 for a task's own
    unknown_noise: float = 0.5  # without repeats in history, as a share of a task's own variance

    # The order.
    cost_exponent: float = 0.2
    free_choices: int = 4  # runs that are chosen before any is chosen to cover a segment

    # Stopping. Counts are of a candidate's runs.
    looks: tuple[int, ...] = (8, 12, 16, 24, 32, 40, 48)
    later_growth: float = 1.25  # from look to look, past the last of those
    most_runs: int = 400
    posterior_bound: float = 1.45  # in standard deviations, at the last of `looks`
    posterior_exponent: float = 0.2  # how much stricter an earlier look is
    null_bound: float = 2.0  # Wang and Tsiatis's, for a one-sided 5% over those looks
    null_exponent: float = 0.15
    null_growth: float = 0.25  # added for each factor e by which the runs may exceed those looks
    futility_from: int = 16
    futility: float = 0.05  # the chance of a decision below which the gate stops
    rival_futility: float = 0.25  # the same, of telling two candidates apart
    harm_confirmed: int = 3  # harmful runs after which a task is repeated no more
    doubtful_reduction: float = -0.1  # a segment's mean, at which more of its tasks are run
    segment_tasks: int = 3  # and how many of them
    harm_repeats: int = 6  # the most runs of a task that looks harmed


MODEL = ModelConstants()
GATE = GateConstants()
