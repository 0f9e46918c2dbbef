"""The effect behind each part of a claim. Losses are excess losses, as means over the changes."""

import numpy as np

from taskselect.evaluation.claims.case import Case
from taskselect.evaluation.claims.effects import Effect, Untestable
from taskselect.evaluation.claims.shares import largest_gap, mean_share
from taskselect.method.arrays import mean_of_known


def family_gap(case: Case) -> Effect:
    return largest_gap(*case.families())


def budget_wins(case: Case) -> Effect:
    return mean_share(case.judged.by_change[case.budget_change()]["fraction"].to_numpy())


def worst_budget_loss(case: Case) -> Effect:
    change = case.judged.changes.index(case.budget_change())
    contest = case.contest("random", many=True)
    losses = [contest.at(name, contest.short)[:, change] for name in case.filters]
    worst = contest.estimate(np.stack(losses, axis=1)).largest()
    return Effect(worst.value, max(worst.low, 0.0), worst.high)


def similarity_gain(case: Case) -> Effect:
    names, contest = case.similarities(), case.contest("random", many=False)
    gains = [contest.over_lengths("random") - contest.over_lengths(name) for name in names]
    return contest.over_changes([mean_of_known(np.stack(gains), axis=0)]).smallest()


def performance_lead(case: Case) -> Effect:
    rivals = [one for one in case.similarities("performance", at_least=2) if one != "performance"]
    contest = case.contest("random", many=False)
    own = contest.over_lengths("performance")
    return contest.over_changes([contest.over_lengths(one) - own for one in rivals]).smallest()


def all_tasks_lead(case: Case) -> Effect:
    rivals, contest = ["random", *case.similarities()], case.contest("random", many=True)
    lengths, own = range(1, contest.half + 1), contest.at("all", 1)
    leads = [contest.at(name, length) - own for name in rivals for length in lengths]
    return contest.over_changes(leads).smallest()


def short_gain_under_shift(case: Case) -> Effect:
    names, contest = case.similarities(), case.contest("shift", many=True)
    gains = [contest.at("all", 1) - contest.at(name, contest.short) for name in names]
    return contest.over_changes(gains).largest()


def row_count_lead(case: Case) -> Effect:
    names, contest = case.similarities("n_rows", at_least=2), case.contest("shift", many=True)
    rivals = [(name, contest.short) for name in names] + [("n_rows", 1), ("n_rows", contest.half)]
    own = ("n_rows", contest.short)
    leads = [contest.at(*rival) - contest.at(*own) for rival in rivals if rival != own]
    return contest.over_changes(leads).smallest()


def performance_lead_under_shift(case: Case) -> Effect:
    names = case.similarities("n_rows", "performance", at_least=3)
    contest = case.contest("shift", many=True)
    own = contest.at("performance", contest.short)
    rivals = [name for name in names if name not in ("n_rows", "performance")]
    return contest.over_changes([contest.at(one, contest.short) - own for one in rivals]).smallest()


def price_of_few_tasks(case: Case) -> Effect:
    names, contest = case.similarities(), case.contest("random", many=True)
    prices = [contest.at(name, contest.short) - contest.at("all", 1) for name in names]
    return contest.over_changes(prices).smallest()


def price_of_one_filter(case: Case) -> Effect:
    names, contest = case.similarities(at_least=2), case.contest("random", many=False)
    if len(case.judged.changes) < 2:
        raise Untestable("it needs two changes")
    losses = {name: contest.over_lengths(name) for name in names}
    behind = [
        np.hstack([losses[name] - losses[rival] for rival in names if rival != name])
        for name in names
    ]
    return contest.estimate(np.stack(behind, axis=1)).smallest_of_largest()
