"""Checks whether a saved policy kept its promise, the cost that it had when it was saved, and if not, what moved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from stakes.analysis.checks.late_outcomes import Shortage, late_after_split, promised_shares, shares_and_cases, shortage
from stakes.analysis.checks.time_order import are_periods, in_order_of_time
from stakes.analysis.costing.moments import Moments
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.refitting import Refit, are_same_costs
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.policies.saved_verdict import SavedVerdict
from stakes.analysis.evaluation.policies.segments import Breakdown, breakdowns_of
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Model, Problem
from stakes.backends.table import Array
from stakes.core import terms, tolerances
from stakes.core.arguments import Arg
from stakes.core.errors import quoted
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import percent
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat, Drift, Findings
from stakes.core.words import counted
from stakes.io.cases.split import DateSplit


def add_drift(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add whether each saved policy still costs what it did when it was saved, over all cases and in each segment.

    Where that cannot be checked, as under other costs or with hidden outcomes, a caveat says why.
    """
    scoring = evaluation.scoring
    breakdowns = breakdowns_of(scoring, evaluation.request.by)
    rows: list[Drift] = []
    caveats: list[Caveat] = []
    for position, candidate in enumerate(scoring.candidates):
        if candidate.saved and (candidate.saved.promise.unobserved_share or scoring.problem.unseen):
            message = (
                f"The promise of {candidate.name} is not checked, since it covers other cases than these outcomes do."
            )
            caveats.append(Caveat("other-cases", message))
        elif candidate.saved and are_same_costs(candidate.saved.costs, scoring.problem.costs):
            verdict = SavedVerdict(evaluation, position, candidate.saved)
            (whole, *segments), late = _drift_rows(verdict, breakdowns)
            rows += [whole := verdict.added_to(whole), *segments]
            caveats += [*late, *verdict.caveats(whole)]
        elif candidate.saved:
            message = f"{candidate.name} made its promise under other costs, so that is not checked."
            caveats.append(Caveat("other-costs", message))
    return replace(
        findings,
        drift=tuple(row for row in rows if not row.pooled),
        pooled_drift=tuple(row for row in rows if row.pooled),
        caveats=tuple(caveats),
    )


def _whole_and_segments(
    scoring: Scoring, policy: int, breakdowns: Sequence[Breakdown]
) -> Iterator[tuple[Moments, Array, dict[str, Any]]]:
    """Yield (moments, charges, marks) of the policy at this position, for all the judged cases and then by segment.

    The moments are its weighted sums over those cases, and the charges are for each group of cases in them.
    The marks are the fields of `Drift` that identify the segment, and are empty for all the cases.
    """
    problem, whole = scoring.problem, scoring.moments_for_intervals
    yield whole.of_policy(policy, np.arange(len(whole.cases)), problem), whole.charged(policy), {}
    for breakdown in breakdowns:
        codes = np.arange(len(problem.cases.labels[breakdown.code.value]))
        charged = breakdown.moments.charged(policy)
        for each in breakdown.segments:
            inside = terms.lookup(breakdown.code, np.isin(codes, each.codes).astype(np.intp)) > 0
            marks = {"by": breakdown.column, "segment": each.label, "small": each.small, "pooled": each.pooled}
            moments = breakdown.moments.of_policy(policy, each.cells, replace(problem, where=inside))
            yield moments, charged[each.cells], marks


def _drift_rows(verdict: SavedVerdict, breakdowns: Sequence[Breakdown]) -> tuple[list[Drift], list[Caveat]]:
    """Return rows that compare a saved policy's cost per case with that when it was saved, and a list of any caveat.

    The first row is for all the cases, and the others for each segment. If outcomes seem still to arrive, a caveat says
    so, and the first row and those affected have no verdict.
    """
    scoring, policy, saved = verdict.evaluation.scoring, verdict.position, verdict.saved
    name, rows, moments_of_row = scoring.candidates[policy].name, [], []
    for moments, charged, marks in _whole_and_segments(scoring, policy, breakdowns):
        refit = Refit(moments.problem, saved) if marks else verdict.evaluation.refit(policy)
        rows.append(replace(_against_promise(name, moments, charged, saved, refit), **marks))
        moments_of_row.append(moments)
    late = _late_rows(rows, moments_of_row, saved)
    if late:
        shortages = [(rows[at].segment, short) for at, short in late.items()]
        has_periods = bool(_later_periods(rows)[0])
        caveat = _late_caveat(_short_of_promise(name, shortages), has_periods=has_periods)
    elif finding := _short_of_earlier_days(scoring.problem, saved) or verdict.late_finding():
        caveat = _late_caveat(finding, has_periods=True)
    else:
        return rows, []
    return [replace(row, held=None) if at == 0 or at in late else row for at, row in enumerate(rows)], [caveat]


def _short_of_earlier_days(problem: Problem, saved: PolicySpec) -> str | None:
    """Return a sentence if the days after a split by date have too few cases of an outcome, as if it were late.

    What to expect comes from the earlier days and the saved policy's score. It is None if nothing is short, or if the
    problem has a score of its own, with which that was already tested.
    """
    if problem.models or not saved.scores or not isinstance(problem.cases.split, DateSplit):
        return None
    if not (late := late_after_split(replace(problem, models=[Model(saved.name, saved.scores)]))):
        return None
    short, days, start = late
    assert days
    return (
        f"Only {percent(short.seen)} of the cases from {days.labels[start]} on have the outcome "
        f"{quoted(short.outcome)}, where their scores and the earlier days lead one to expect "
        f"{percent(short.expected)}."
    )


def _late_rows(rows: Sequence[Drift], moments: Sequence[Moments], saved: PolicySpec) -> dict[int, Shortage]:
    """Return, by index in `rows`, the shortage in each row whose outcomes seem not to have all arrived yet.

    Such a row has fewer cases of an outcome than the saved policy leads one to expect, and no later period makes that
    up. The first row is of all the cases, and the rest are segments. `moments` has each row's sums.
    """
    shares, cases = map(np.array, zip(*map(shares_and_cases, moments), strict=True))
    late: dict[int, Shortage] = {}
    # From the last period back, so that late ones do not hide the recovery from an earlier dip.
    for at, after in sorted(_later_periods(rows).items(), key=lambda each: len(each[1])):
        if short := shortage(moments[at], saved):
            outcome = moments[at].problem.costs.outcomes.index(short.outcome)
            complete = [each for each in after if at == 0 or each not in late]
            if not short.is_made_up_in(shares[complete, outcome], cases[complete]):
                late[at] = short
    return dict(sorted(late.items()))


def _later_periods(rows: Sequence[Drift]) -> dict[int, list[int]]:
    """Map the index of each row that is a period, such as a month, to the indices of the later periods, in order.

    Row 0, which is of all the cases, maps to all the periods. Other segments and very small periods are left out. A
    period whose order is in doubt maps to none.
    """
    later: dict[int, list[int]] = {0: []}
    for column in dict.fromkeys(str(row.by) for row in rows[1:]):
        own = [at for at, row in enumerate(rows) if row.by == column and not row.pooled]
        labels = [str(rows[at].segment) for at in own]
        if are_periods(column, labels):
            periods = [own[each] for each in in_order_of_time(labels)]
            after = {at: periods[place + 1 :] for place, at in enumerate(periods)}
            later |= {at: after.get(at, []) for at in own if not rows[at].small}
            later[0] = max(later[0], periods, key=len)
    return later


def _short_of_promise(policy: str, shortages: Sequence[tuple[str | None, Shortage]]) -> str:
    """Return a sentence on the first shortage: that an outcome is rarer than the saved `policy` leads one to expect.

    Each shortage comes after its segment's label, or None for all the cases. If the first is of a segment, the others
    are counted.
    """
    (segment, short), *others = shortages
    where = "" if segment is None else f" in {quoted(segment)}"
    also = f" So it is in {counted(len(others), 'other period')}." if segment is not None and others else ""
    return (
        f"Only {percent(short.seen)} of the cases{where} have the outcome {quoted(short.outcome)}, where their scores "
        f"and the promise of {policy} lead one to expect {percent(short.expected)}.{also}"
    )


def _late_caveat(finding: str, *, has_periods: bool) -> Caveat:
    """Return the caveat that outcomes may be still to arrive, which opens with the sentence `finding`.

    Unless the cases were already looked at by period, it advises doing so.
    """
    advice = "" if has_periods else " To tell a dip from lateness, give --by DATE:month, with your column of dates."
    return Caveat(
        "outcomes-late",
        f"{finding} If outcomes are still to arrive, every cost here is wrong: judge older cases, or wait.{advice} If "
        f"the outcomes are all in, say so with {Arg.TRUST} on their column.",
    )


def _against_promise(name: str, moments: Moments, charged: Array, saved: PolicySpec, refit: Refit) -> Drift:
    """Compare a saved policy's cost per case with that when it was saved, and split the change into three causes.

    They are prevalence, ranking (what even a refitted rule has lost, at the old mix of outcomes) and calibration (the
    rest). Costs include overtime and prices, but not fixed costs or a team's pay. `moments` has the sums of just this
    policy, and `charged` those charges for each group of cases in them. `refit` is a new rule on the same cases.
    """
    problem, promise, shares = moments.problem, saved.promise, promised_shares(moments.problem, saved)
    by_outcome = (moments.sums(0) * problem.coefficients).sum(axis=(0, 2))
    by_outcome += np.bincount(moments.outcomes, charged, len(shares))
    sizes = np.bincount(moments.outcomes, moments.weights, len(shares))
    cost, uncertainty = float(by_outcome.sum() / moments.weight), Uncertainty(moments, {}, {})
    down, up = (
        margin / moments.weight for margin in uncertainty.spread(0).margins(uncertainty.widened(NORMAL_QUANTILE))
    )
    gap, standard = cost - promise.cost_per_case, _cost_at_shares(by_outcome, sizes, shares)
    now = refit.cost()
    then = Refit(replace(problem, shares=[Fraction(share) for share in shares]), saved).cost()
    yardstick = promise.refitted_cost_per_case
    ranking = None if then is None or yardstick is None or standard is None else then - yardstick

    def unless_noise(size: float) -> float:
        """Return `size`, a change in the cost per case, or 0 if it is small enough to be floating-point noise."""
        return 0.0 if abs(size) <= tolerances.POLICY_TOTALS * abs(cost) else size

    return Drift(
        policy=name,
        segment=None,
        cases=round(moments.weight, 6),
        promised=promise.cost_per_case,
        cost_per_case=cost,
        low=cost - down,
        high=cost + up,
        gap=unless_noise(gap),
        held=gap <= math.hypot(down, 0 if promise.high is None else promise.high - promise.cost_per_case),
        prevalence=None if standard is None else unless_noise(cost - standard),
        calibration=None
        if ranking is None or standard is None
        else unless_noise(standard - promise.cost_per_case - ranking),
        ranking=None if ranking is None else unless_noise(ranking),
        retuning_saves=None if now is None else cost - now,
        has_unknown_constraints=_has_unknown_constraints(saved),
    )


def _has_unknown_constraints(saved: PolicySpec) -> bool:
    """Return whether the policy was set for constraints that its file does not record, as in formats 1 and 2."""
    is_priced = bool(saved.decider.pricing and saved.decider.pricing.surcharges)
    return (saved.kind == Constrained.name or is_priced) and not saved.constraints.on_average


def _cost_at_shares(costs: Array, sizes: Array, shares: list[float]) -> float | None:
    """Return the cost per case if the outcomes had these shares, from each outcome's total cost and weight.

    It is None if an outcome with a share has no cases.
    """
    wanted = np.array(shares) > 0
    return float((costs[wanted] / sizes[wanted]) @ np.array(shares)[wanted]) if sizes[wanted].all() else None
