"""Slow, plain answers in exact fractions. Nothing here uses the code under test."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product


@dataclass(frozen=True)
class Case:
    outcome: int
    score: Fraction
    amount: int = 1
    weight: Fraction = Fraction(1)
    day: int = 0


def reweighted(cases, prevalence):
    total, positives = sum(c.weight for c in cases), sum(c.weight for c in cases if c.outcome)
    factors = [(1 - prevalence) * total / (total - positives), prevalence * total / positives]
    return [Case(c.outcome, c.score, c.amount, c.weight * factors[c.outcome], c.day) for c in cases]


def places(cases, asking, priority, slots):
    """The share of a place that each asking case gets: best first within its day, and equals alike.

    `slots` is one number, or one for each day.
    """
    shares = {}
    for i in asking:
        rivals = [j for j in asking if cases[j].day == cases[i].day]
        ahead = sum(cases[j].weight for j in rivals if priority[j] > priority[i])
        level = sum(cases[j].weight for j in rivals if priority[j] == priority[i])
        room = slots[cases[i].day] if isinstance(slots, dict) else slots
        shares[i] = min(1, max(0, (room - ahead) / level))
    return shares


def slots_of_part(part, batch, slots):
    """By day: the part's proportion of the places that the whole batch has."""
    return {
        day: slots * sum(c.weight for c in part if c.day == day) / sum(c.weight for c in batch if c.day == day)
        for day in {c.day for c in part}
    }


def flag_shares(cases, threshold, slots=None, overtime=None, limited=1):
    """How much of each case is flagged, and how much of it is on overtime. Action 1 flags; `limited` has the limit."""
    wanted = [int(threshold is not None and c.score >= threshold) for c in cases]
    asking = [i for i, action in enumerate(wanted) if action == limited]
    priority = [c.score if limited else -c.score for c in cases]
    placed = dict.fromkeys(asking, 1) if slots is None else places(cases, asking, priority, slots)
    refused = [1 - placed.get(i, 1) for i in range(len(cases))]
    if overtime is not None:
        return wanted, refused
    return [abs(action - share) for action, share in zip(wanted, refused, strict=True)], [0] * len(cases)


def threshold_account(cases, cost, threshold, **capacity):
    """Total cost, flagged positives and flagged negatives. `cost(action, outcome, case)`."""
    total, flagged = Fraction(0), [Fraction(0), Fraction(0)]
    for c, share, late in zip(cases, *flag_shares(cases, threshold, **capacity), strict=True):
        total += c.weight * (share * cost(1, c.outcome, c) + (1 - share) * cost(0, c.outcome, c))
        total += c.weight * late * (capacity.get("overtime") or 0)
        flagged[c.outcome] += c.weight * share
    return total, flagged[1], flagged[0]


def best_thresholds(cases, cost, allowed=lambda tp, fp: True, **capacity):
    """The least cost, and the thresholds that reach it, highest first; None flags nobody."""
    options = [None, *sorted({c.score for c in cases if c.weight}, reverse=True)]
    accounts = {t: threshold_account(cases, cost, t, **capacity) for t in options}
    costs = {t: total for t, (total, tp, fp) in accounts.items() if allowed(tp, fp)}
    least = min(costs.values(), default=None)
    return least, [t for t, total in costs.items() if total == least]


def tuned_threshold(cases, cost, **capacity):
    """The highest of the cheapest. Where a limit on passing makes several decide alike, the best without the limit."""
    _, thresholds = best_thresholds(cases, cost, **capacity)
    if capacity.get("limited", 1) or capacity.get("overtime") is not None:
        return thresholds[0]
    first = flag_shares(cases, thresholds[0], **capacity)
    alike = [t for t in thresholds if flag_shares(cases, t, **capacity) == first]
    return min(alike, key=lambda t: threshold_account(cases, cost, t)[0])


def best_bands(cases, cost, order):
    """The least cost of giving rising scores the actions in this order."""
    levels = sorted({c.score for c in cases})
    return min(
        sum(c.weight * cost(bands[levels.index(c.score)], c.outcome, c) for c in cases)
        for bands in combinations_with_replacement(order, len(levels))
    )


def least_expected_cost(expected, days, limits, overtime):
    """Over every way to give each case an action. `limits` and `overtime` are by action."""
    best = None
    for choice in product(range(len(expected[0])), repeat=len(expected)):
        total = sum(row[action] for row, action in zip(expected, choice, strict=True))
        for (action, slots), day in product(limits.items(), set(days)):
            past = sum(a == action and d == day for a, d in zip(choice, days, strict=True)) - slots
            total += max(past, 0) * overtime.get(action, 10**9)
        best = total if best is None else min(best, total)
    return best


def beats(positive, negative):
    return Fraction(1) if positive > negative else Fraction(1, 2) if positive == negative else Fraction(0)


def auc(cases):
    pairs = [(p, n) for p in cases if p.outcome for n in cases if not n.outcome]
    return sum(p.weight * n.weight * beats(p.score, n.score) for p, n in pairs) / sum(
        p.weight * n.weight for p, n in pairs
    )


def delong_variance(outcomes, first, second=None):
    """Of one score's AUC, or of the difference between two (DeLong, DeLong and Clarke-Pearson, 1988)."""
    positives, negatives = ([i for i, y in enumerate(outcomes) if y == wanted] for wanted in (1, 0))
    table = [
        [beats(first[p], first[n]) - (beats(second[p], second[n]) if second else 0) for n in negatives]
        for p in positives
    ]
    variance = 0
    for rows in (table, list(zip(*table, strict=True))):
        means = [sum(row) / len(row) for row in rows]
        centre = sum(means) / len(means)
        variance += sum((mean - centre) ** 2 for mean in means) / (len(means) - 1) / len(means)
    return variance
