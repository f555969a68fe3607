"""Checks whether the judged cases are too recent for their outcomes to be in, against a promise or the tuning rows."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.analysis.checks.days import Days, tally_days
from stakes.analysis.costing.moments import Moments
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.binning import coarser, open_grid
from stakes.analysis.tallies.histogram import balanced_shares
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.expression import Name, written
from stakes.core.labels import find_label
from stakes.core.numbers import percent
from stakes.core.policy import PolicySpec
from stakes.core.rules import Probabilities
from stakes.core.rules.simple import decision_code
from stakes.core.terms import Term
from stakes.io.cases.layout import TEST, TRAIN
from stakes.io.cases.split import DateSplit

# An outcome is short if it has under this share of the cases that it should, and by this many standard errors.
_FAR_FEWER = 2 / 3
_STANDARD_ERRORS = 3
# Later cases have recovered if their share is higher by about 1.5 standard errors, and they are more than a handful.
_RECOVERY, _LEAST_PART_RECOVERED = 1.1, 0.1
# A split that is not by date may be of rows that were sampled to another mix. The scores must rule that out by this
# many standard errors, which chance gives once in two hundred.
_AGAINST_SAMPLING = 2.58
# The last days that hold these shares of the judged cases are tested too. Chance gives three standard errors once in
# 740, so all five tests together stay under one in a hundred.
_TAILS = (1 / 2, 1 / 4, 1 / 8, 1 / 16)
# With less than this share of the judged cases old enough, the split should move.
_LEAST_PART_LEFT = 0.25


@dataclass(frozen=True)
class Shortage:
    """Describes an outcome that is too rare: the share of the cases `seen` to have it, and the share `expected`."""

    outcome: str
    seen: float
    expected: float
    cases: float  # how many independent cases the share was seen among

    def is_made_up_in(self, shares: Array, cases: Array) -> bool:
        """Return whether the outcome that seemed too rare recovers in the latest periods, and so is not merely late.

        `shares` and `cases` have its share and the number of cases in each period, in order of time. Outcomes that are
        late stay rare to the end of the file.
        """
        hits_from, cases_from = np.cumsum((shares * cases)[::-1]), np.cumsum(cases[::-1])
        own_cases = np.full(len(cases), self.cases)
        is_higher = log_likelihood_ratio(hits_from, cases_from, self.seen * own_cases, own_cases) > _RECOVERY
        is_enough = cases_from >= _LEAST_PART_RECOVERED * self.cases
        return bool((is_higher & is_enough & (hits_from >= _FAR_FEWER * self.expected * cases_from)).any())


class LateOutcome(NamedTuple):
    """Holds a shortage among the judged cases from the day at position `start` on. Without dates, `days` is None."""

    shortage: Shortage
    days: Days | None
    start: int


def promised_shares(problem: Problem, saved: PolicySpec) -> list[float]:
    """Return each outcome's share of the cases when the policy was saved, in the order of the problem's outcomes."""
    return [saved.promise.outcome_shares[find_label(y, saved.costs.outcomes) or 0] for y in problem.costs.outcomes]


def shortage(moments: Moments, saved: PolicySpec) -> Shortage | None:
    """Return an outcome that is far rarer than when a policy was saved, and than these cases' scores imply, or None.

    That suggests that its cases are still to be reported: a safer population would show in the scores too. `moments`
    holds just the saved policy.
    """
    problem, promised = moments.problem, promised_shares(moments.problem, saved)
    # A prevalence that the user stated is no sign that outcomes are late.
    if problem.outcomes_complete or problem.shares:
        return None
    seen, effective_cases = shares_and_cases(moments)
    for outcome in _far_rarer_outcomes(problem, seen, np.array(promised)):
        expected = _implied_by_workload(moments, saved, outcome, promised[outcome])
        if (scored := _mean_probabilities(moments, saved)) is not None:
            # Scores that fall far short even of what was seen are not probabilities, and predict nothing.
            expected = min(expected, scored[outcome]) if scored[outcome] >= _FAR_FEWER * seen[outcome] else expected
        if _is_short(seen[outcome], expected, effective_cases, saved.promise.cases):
            return Shortage(problem.costs.outcomes[outcome], float(seen[outcome]), float(expected), effective_cases)
    return None


def shares_and_cases(moments: Moments) -> tuple[Array, float]:
    """Return each outcome's share, and the effective number of cases: as many unweighted ones as would tell as much."""
    sizes = np.bincount(moments.outcomes, moments.first[:, 0], len(moments.problem.costs.outcomes))
    return sizes / moments.weight, moments.weight**2 / float(moments.second[:, 0, 0].sum())


def require_outcomes_arrived(problem: Problem, actual: str) -> None:
    """Raise if the judged cases seem too recent for all their outcomes to be in. `actual` is the outcome's column."""
    if late := late_after_split(problem):
        raise _refusal(problem, actual, *late)


def late_after_split(problem: Problem) -> LateOutcome | None:
    """Find an outcome that is far rarer in the judged rows, or their last days, than in the tuning rows; else None.

    That suggests that it is still to be reported, unless the scores account for the fall. Only a held-out split is
    tested, and none under a stated prevalence, where each side's mix of outcomes is a matter of sampling.
    """
    if problem.splits.basis != "held-out" or problem.outcomes_complete or problem.shares:
        return None
    earlier, seen = (sizes / sizes.sum() for sizes in map(problem.totals.sizes, [(TRAIN,), (TEST,)]))
    days = tally_days(problem)
    first = days.first_judged if days else 0
    for outcome in _far_rarer_outcomes(problem, seen, earlier):
        cases, other_cases = (_effective_cases(problem, (part,), outcome) for part in (TEST, TRAIN))
        short = Shortage(problem.costs.outcomes[outcome], seen[outcome], earlier[outcome], cases)
        if _is_late(problem, short, other_cases, days, first):
            return LateOutcome(short, days, first)
    if days is None:
        return None
    for start in days.starts_of_tails(_TAILS):
        # A level that held for all the judged days is not a fall at their end.
        usual = np.minimum(earlier, days.shares(slice(first, start)))
        last = days.shares(slice(start, None))
        for outcome in _far_rarer_outcomes(problem, last, earlier):
            spread = max(days.dispersion(outcome, start), problem.clustering.design_effect((TEST,), outcome))
            cases = days.cases(slice(start, None)) / spread
            short = Shortage(problem.costs.outcomes[outcome], last[outcome], usual[outcome], cases)
            if _is_late(problem, short, _effective_cases(problem, (TRAIN,), outcome), days, start):
                return LateOutcome(short, days, start)
    return None


def _is_late(problem: Problem, short: Shortage, tuning_cases: float, days: Days | None, start: int) -> bool:
    """Return whether an outcome's fall in share is significant, is not explained by the scores, and lasts to the end.

    `short` is of the days from `start` on, or of all the judged rows if `days` is None. `tuning_cases` is the effective
    number of cases behind the usual share.
    """
    if not _is_short(short.seen, short.expected, short.cases, tuning_cases):
        return False  # This spares nearly every file a pass.
    outcome, among = problem.costs.outcomes.index(short.outcome), days.tuning_or_from(start) if days else None
    implied = _implied_by_scores(problem, outcome, short.expected, short.seen, among)
    short = replace(short, expected=min(short.expected, implied))
    if not _is_short(short.seen, short.expected, short.cases, tuning_cases):
        return False
    if days is None:
        return True
    weights = days.weights[start:].sum(axis=1)
    return not short.is_made_up_in(days.weights[start:, outcome] / weights, short.cases * weights / weights.sum())


def _refusal(problem: Problem, actual: str, short: Shortage, days: Days | None, start: int) -> StakesError:
    """Return the error for outcomes that look late from the day `start` on, with advice on which cases to keep."""
    outcome, tuning = problem.costs.outcomes.index(short.outcome), problem.totals.sizes((TRAIN,))
    which = f" from {days.labels[start]} on" if days and start > days.first_judged else ""
    doubt = "Their" if days else "If the judged cases are the latest, their"
    remedy = _advice_on_older_cases(days, outcome, start) if days else None
    return StakesError(
        f"Only {percent(short.seen)} of the judged cases{which} have the outcome {quoted(short.outcome)}, against "
        f"{percent(tuning[outcome] / tuning.sum())} of the tuning cases, and the scores do not account for that. "
        f"{doubt} outcomes may be still to arrive, and every cost would be wrong. Keep only the cases that are old "
        f"enough, with {remedy or f'{Arg.WHERE}.'} If all the outcomes are in, say so with "
        f"{Arg.TRUST.given(quoted(actual))}."
    )


def _advice_on_older_cases(days: Days, outcome: int, start: int) -> str | None:
    """Return advice on the options that leave out the latest days, in which the outcome is too rare to be complete.

    It gives a filter by date and, if that leaves few cases to judge, an earlier split. It is None if too few days would
    remain.
    """
    if (end := days.first_short(outcome, start)) < 2:
        return None
    condition = f"{written(Name(days.column))} < '{days.labels[end]}'"
    where = f"{Arg.WHERE.given(repr(condition))}, or an earlier date if outcomes take longer."
    before = np.r_[0, np.cumsum(days.weights.sum(axis=1))]
    tuning = before[days.first_judged]
    if before[end] - tuning >= _LEAST_PART_LEFT * (before[-1] - tuning):
        return where
    # The new split judges the same share of the cases as the old.
    first = int(np.clip(np.searchsorted(before, before[end] * tuning / before[-1]), 1, end - 1))
    if first >= days.first_judged:
        return where
    return (
        f"{where} That leaves {'few' if end > days.first_judged else 'no'} cases to judge, so move the split earlier "
        f"too, as with {Arg.TEST_FROM.given(repr(f'{days.column}={days.labels[first]}'))}."
    )


def _far_rarer_outcomes(problem: Problem, seen: Array, expected: Array) -> list[int]:
    """Return the positions of the outcomes whose `seen` share is far below the `expected` one.

    The commonest outcome is what a case has until another arrives, so it is never late unless it is positive.
    """
    short = np.flatnonzero(seen < _FAR_FEWER * expected).tolist()
    return [outcome for outcome in short if outcome != expected.argmax() or outcome == problem.positive]


def _is_short(seen: float, expected: float, cases: float, other_cases: float) -> bool:
    """Return whether the share `seen` is under two thirds of that `expected`, and three standard errors below it.

    `cases` and `other_cases` are the sizes of the samples that the two shares come from.
    """
    error = _error_of_difference(expected, cases, other_cases)
    return bool(seen < min(_FAR_FEWER * expected, expected - _STANDARD_ERRORS * error))


def _effective_cases(problem: Problem, parts: Parts, outcome: int) -> float:
    """Return the effective number of cases behind an outcome's share of these parts, given weights and clusters."""
    unweighted = problem.totals.sizes(parts).sum() ** 2 / problem.totals.squares[parts, :].sum()
    return float(unweighted / problem.clustering.design_effect(parts, outcome))


def _implied_by_scores(problem: Problem, outcome: int, earlier: float, seen: float, among: Term | None) -> float:
    """Return the share of the judged cases that their scores imply for the outcome, going by the tuning rows' scores.

    A case whose outcome has yet to come keeps its high score, so late outcomes leave the mean rank where it was. That
    is read from the score or decision that best tells the outcome from the others. `earlier` is the outcome's usual
    share and `seen` its share now, which is returned where the scores cannot tell. `among` narrows the cases.
    """
    is_by_date = isinstance(problem.cases.split, DateSplit)
    signals = [model.scores[0 if problem.sides else outcome].term for model in problem.models]
    signals += map(decision_code, problem.cases.decisions)
    if not signals:  # A saved policy is checked against its promise instead.
        return seen
    ranks = [_mean_ranks(problem.rest if problem.models else problem, signal, outcome, among) for signal in signals]
    means, variances = max(ranks, key=lambda each: abs(np.diff(each[0][TRAIN])[0]))
    slope, mix = float(np.diff(means[TRAIN])[0]), np.array([1 - seen, seen])
    if not slope:
        return earlier if is_by_date else seen
    of_others, of_own = shifts = (means[TEST] - means[TRAIN]) / slope
    excess, error = float(mix @ shifts), math.sqrt(mix**2 @ variances.sum(axis=0)) / abs(slope)
    # Scores that were fitted to the tuning rows rank the other judged cases higher too, but the outcome's own lower.
    is_overfitted = -of_own > of_others / 2
    return seen + excess if is_by_date or (excess > _AGAINST_SAMPLING * error and not is_overfitted) else seen


def _mean_ranks(problem: Problem, signal: Term, outcome: int, among: Term | None) -> tuple[Array, Array]:
    """Return the mean rank of a score or decision, and the variance of that mean, for the cases `among` these.

    Each has shape (2, 2): by side of the split, and by whether a case has the outcome.
    """
    per_case, grid = problem.per_case, coarser(open_grid(signal, problem.table.sample(signal)))
    keys = [per_case.part_key, Key(terms.where(per_case.outcome.equals(outcome), 1, 0), 2), grid]
    where = terms.all_of(problem.where, among)
    [tally] = problem.table.tally(Query(keys, [per_case.weight, per_case.powers[2]], (), where))
    weights, squares = np.moveaxis(tally.dense(2, 2, grid.size or 1), -1, 0)  # (sides, 2, buckets)
    shares = balanced_shares(weights.sum(axis=0))
    ranks, sizes = np.cumsum(shares) - shares / 2, weights.sum(axis=-1)
    sizes[sizes == 0] = np.inf
    means = weights @ ranks / sizes
    variances = (squares * (ranks - means[..., None]) ** 2).sum(axis=-1) / sizes**2
    return means, variances * problem.clustering.mean_size(problem.splits.parts)


def _error_of_difference(share: float, cases: float, other_cases: float) -> float:
    """Return the standard error of the gap between two samples' shares, if both have this one in truth."""
    return math.sqrt(max(share * (1 - share), 0) * (1 / cases + 1 / other_cases))


def _implied_by_workload(moments: Moments, saved: PolicySpec, outcome: int, share: float) -> float:
    """Return the share of cases to expect with this outcome, given how often a saved policy now takes its action.

    `share` is the outcome's share when the policy was saved. It is lowered as far as a fall since then in the action
    that suits the outcome, such as fewer flags, could account for.
    """
    action, promise = moments.problem.roles.suited_actions[outcome], saved.promise
    taken = moments.sums(0)[..., 0]  # (actions, outcomes)
    then = min(promise.action_shares[action], 1.0)
    now = float(taken[action].sum()) / moments.weight
    if now >= then:
        return share
    in_proportion = share * now / then
    chance = _STANDARD_ERRORS * _error_of_difference(then, moments.cases.sum(), promise.cases)
    sensitivity = float(taken[action, outcome] / taken[:, outcome].sum()) if taken[:, outcome].any() else 0.0
    if then - now <= chance or sensitivity <= then or share >= 1:
        return in_proportion
    # If each outcome's cases are scored as before, the action's share moves this much with the outcome's.
    slope = (sensitivity - then) / (1 - share)
    return max(0.0, min(in_proportion, share - (then - now) / slope))


def _mean_probabilities(moments: Moments, saved: PolicySpec) -> Array | None:
    """Return the mean probability that a saved policy gives each outcome on these cases; None if it reads none."""
    problem, pricing = moments.problem, saved.decider.pricing
    if pricing is None and not (saved.probabilities and saved.scores):
        return None
    chances = pricing.probabilities if pricing else Probabilities(saved.scores, saved.positive)
    outcomes = (pricing.costs if pricing else saved.costs).outcomes
    weight = problem.population.weight(moments.parts)
    sums = [weight * chances.by_outcome[find_label(label, outcomes) or 0] for label in problem.costs.outcomes]
    [tally] = problem.table.tally(Query((), [weight, *sums], (), problem.among(moments.parts)))
    return np.asarray(tally.sums[1:, 0] / tally.sums[0, 0])
