"""Reports the same policies segment by segment, with each segment's impact ratio and warnings of uneven results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.costing import pricing
from stakes.analysis.costing.moments import Moments, exact_sums
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.inference.proportions import ratio_to_highest
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Query
from stakes.core.constraints import ONE
from stakes.core.costs import Sides
from stakes.core.errors import quoted
from stakes.core.labels import name_key
from stakes.core.numbers import Number, amount, denoised, percent
from stakes.core.results import Caveat, Findings, Metrics, PolicyResult, Segment, SegmentPolicy
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.terms import Term
from stakes.core.words import counted, series
from stakes.io.cases.layout import CLUSTER, segment_code

# A saving is concentrated in a segment that gives over this share of it, and this much over its share of the cases.
_MOST_OF_SAVING, _BEYOND_ITS_SHARE = 0.5, 0.25
_LOSERS_NAMED = 3
# A segment bears a burden with this many false positives, at this many times the rate elsewhere.
_FEWEST_FALSE_POSITIVES, _TIMES_THE_RATE = 20, 2


@dataclass(frozen=True)
class SegmentCells:
    """Holds one segment's label, the `codes` of its values, and the positions of its `cells` in the moments.

    `small` segments could give single cases away, so reports show them only as one that is `pooled`.
    """

    label: str
    codes: Sequence[int]
    cells: Array
    small: bool = False
    pooled: bool = False


@dataclass(frozen=True)
class Breakdown:
    """Holds the judged cases split by one column of `by`, where the term `code` gives each case's value.

    `segments` are in a reader's order, with the pool of small ones last.
    """

    column: str
    code: Term
    moments: Moments
    segments: Sequence[SegmentCells]


def add_segments(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add every policy's results in each segment of each `by` column, and warn where they are uneven."""
    scoring, by, reference = evaluation.scoring, evaluation.request.by, findings.policies[evaluation.reference]
    by_column = [_segment_results(scoring, each, evaluation.reference) for each in breakdowns_of(scoring, by)]
    groups = [each for listed in by_column for each in listed]
    caveats = (
        replace(caveat, message=f"By {column}: {caveat.message}") if len(by) > 1 else caveat
        for column, listed in zip(by, by_column, strict=True)
        for caveat in _segment_caveats(listed, evaluation.described, reference.label or reference.name)
    )
    return replace(
        findings,
        by=by[0],
        segments=tuple(each for each in groups if not each.pooled),
        pooled_segments=tuple(each for each in groups if each.pooled),
        caveats=tuple(caveats),
    )


def breakdowns_of(scoring: Scoring, by: Sequence[str]) -> list[Breakdown]:
    """Return, for each column in `by`, the judged cases' sums broken down by its values, and a list of its segments."""
    codes = list(map(segment_code, range(len(by))))
    return [
        Breakdown(column, code, moments, _segment_cells(moments, scoring.problem.cases.labels[code.value]))
        for column, code, moments in zip(by, codes, map(scoring.moments_by, codes), strict=True)
    ]


def _segment_cells(moments: Moments, labels: Sequence[str]) -> list[SegmentCells]:
    """Return each segment's label and the indices of its cells in `moments`, in natural order of the labels.

    A cell is a group of cases that share a segment, an outcome and every decision. Segments of under 5 cases are marked
    as small, and are listed once more, pooled, at the end.
    """
    order = np.argsort(moments.segments, kind="stable")
    codes, starts = np.unique(moments.segments[order], return_index=True)
    listed = [
        SegmentCells(labels[code], [int(code)], cells, small=bool(moments.cases[cells].sum() < HIDDEN_AMONG))
        for code, cells in zip(codes, np.split(order, starts[1:]), strict=True)
    ]
    listed.sort(key=lambda each: _natural_order(each.label))
    if small := [each for each in listed if each.small]:
        label = f"({counted(len(small), 'segment')} of under {HIDDEN_AMONG} cases)"
        cells = np.concatenate([each.cells for each in small])
        listed.append(SegmentCells(label, [each.codes[0] for each in small], cells, pooled=True))
    return listed


def _natural_order(label: str) -> str:
    """Return a sort key for a label that puts `region 9` before `region 10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name_key(label))


def _segment_results(scoring: Scoring, breakdown: Breakdown, reference: int) -> list[Segment]:
    """Return, for each segment, every policy's cost, measures, impact ratio and saving on the policy at `reference`.

    Costs include overtime and prices, but not fixed costs or a team's pay.
    """
    problem, moments, summaries = scoring.problem, breakdown.moments, []
    unseen = np.array([_unseen_weights(breakdown, problem.decided_by(each.final)) for each in scoring.candidates])
    by_policy = _impacts_by_policy(breakdown, unseen)
    for segment, own_unseen, *own_impacts in zip(breakdown.segments, unseen.swapaxes(0, 1), *by_policy, strict=True):
        cells = segment.cells
        cases = denoised(float(moments.first[cells, 0].sum()))
        results = [
            pricing.price_policy(
                problem.costs,
                exact_sums(moments.sums(policy, cells=cells)),
                problem.sides,
                name=candidate.name,
                model=candidate.model,
                rule=candidate.kind,
                basis="",
                cases=cases,
                volume=None,
                charges=moments.charges(policy, cells),
            )
            for policy, candidate in enumerate(scoring.candidates)
        ]
        totals = [result.total_cost or Fraction(0) for result in results]
        policies = tuple(
            SegmentPolicy(
                each.name,
                total,
                each.cost_per_case,
                totals[reference] - total,
                each.workload,
                _with_unseen_flagged(each, hidden, problem.sides),
                *astuple(impact),
            )
            for each, total, impact, hidden in zip(results, totals, own_impacts, own_unseen, strict=True)
        )
        positives = float(moments.first[cells, 0] @ (moments.outcomes[cells] == problem.positive))
        prevalence = denoised(positives) / cases if problem.sides else None
        summaries.append(
            Segment(breakdown.column, segment.label, cases, prevalence, policies, segment.small, segment.pooled)
        )
    return summaries


def _unseen_weights(breakdown: Breakdown, problem: Problem) -> Array:
    """Return the weight of the cases without outcomes, in an array of shape (segments, actions)."""
    if problem.unseen is None:
        return np.zeros((len(breakdown.segments), len(problem.costs.actions)))
    by_label = problem.unseen.among(problem.splits, problem.splits.judged, breakdown.code.value)[ONE]
    return np.array([by_label[list(each.codes)].sum(axis=0) for each in breakdown.segments])


def _with_unseen_flagged(policy: PolicyResult, unseen: Array, sides: Sides | None) -> Metrics:
    """Return the policy's metrics with a flag rate that also counts the cases whose outcome was never seen.

    `unseen` is their weight by action. Any action but the mildest is a flag.
    """
    if sides is None or not unseen.any():
        return policy.metrics
    flagged = (policy.metrics.tp or 0) + (policy.metrics.fp or 0) + unseen.sum() - unseen[sides.order[0]]
    return replace(policy.metrics, flag_rate=denoised(float(flagged / ((policy.cases or 0) + unseen.sum()))))


@dataclass(frozen=True)
class Impact:
    """Holds a segment's impact ratio with its interval: its share of cases not flagged, over the highest segment's."""

    ratio: float | None = None
    low: float | None = None
    high: float | None = None


def _impacts_by_policy(breakdown: Breakdown, unseen: Array) -> list[list[Impact]]:
    """Return the impact ratios by policy and then segment: its share of cases not flagged, over the highest segment's.

    `unseen` is the weight of the cases without outcomes, with shape (policies, segments, actions). A segment of a few
    cases would often have the highest share by luck, so it is never the one compared with.
    """
    moments, listed = breakdown.moments, breakdown.segments
    cells, rivals = [each.cells for each in listed], np.array([not (each.small or each.pooled) for each in listed])
    squares = _squared_weights(moments, breakdown.code)
    cases = np.array([moments.weights[each.cells].sum() ** 2 / squares[list(each.codes)].sum() for each in listed])
    return [_impact_ratios(moments, policy, cells, cases, own, rivals) for policy, own in enumerate(unseen)]


def _segment_caveats(summaries: Sequence[Segment], policy: int, reference: str) -> Iterator[Caveat]:
    """Yield caveats if the policy at this position saves mostly in one segment, loses in some, or burdens one.

    A burden is a false positive rate at least twice that elsewhere. `reference` is the name of the policy that savings
    are against.
    """
    shown = [segment for segment in summaries if not segment.small]
    if len(shown) < 2:
        return
    rows = {segment.segment: segment.policies[policy] for segment in shown}
    all_cases = sum(segment.cases for segment in shown)
    yield from _concentrated_saving_caveats(rows, {segment.segment: segment.cases / all_cases for segment in shown})
    yield from _loss_caveats(rows, {segment.segment: segment.cases for segment in shown}, reference)
    yield from _burden_caveats(rows)


def _concentrated_saving_caveats(
    rows: Mapping[str, SegmentPolicy], case_shares: Mapping[str, Number]
) -> Iterator[Caveat]:
    """Yield a caveat if one segment gives most of the saving, and far more than its share of the cases."""
    total = sum(row.saving for row in rows.values())
    if total <= 0:
        return
    top = max(rows, key=lambda label: rows[label].saving)
    share = rows[top].saving / total
    if share > _MOST_OF_SAVING and share > case_shares[top] + _BEYOND_ITS_SHARE:
        part = percent(share) if share <= 1 else "all"
        message = f"{quoted(top)} has {percent(case_shares[top])} of the cases but gives {part} of the groups' saving."
        yield Caveat("saving-concentrated", message)


def _loss_caveats(rows: Mapping[str, SegmentPolicy], cases: Mapping[str, Number], reference: str) -> Iterator[Caveat]:
    """Yield a caveat that names the segments in which the policy costs more than the one called `reference`."""
    losers = sorted((label for label in rows if rows[label].saving < 0), key=lambda label: rows[label].saving)
    if not losers:
        return
    worst = [
        f"{quoted(label)} (by {amount(-rows[label].saving / cases[label])} a case)" for label in losers[:_LOSERS_NAMED]
    ]
    others = [f"{len(losers) - _LOSERS_NAMED} more"] if len(losers) > _LOSERS_NAMED else []
    name = rows[losers[0]].name
    yield Caveat("loses-in-segment", f"{name} costs more than {reference} in {series([*worst, *others])}.")


def _burden_caveats(rows: Mapping[str, SegmentPolicy]) -> Iterator[Caveat]:
    """Yield a caveat if some segment's false positive rate is at least twice that elsewhere. It names the highest."""
    fps = {label: row.metrics.fp or 0 for label, row in rows.items()}
    tns = {label: row.metrics.tn or 0 for label, row in rows.items()}
    all_fp = sum(fps.values())
    all_negatives = all_fp + sum(tns.values())
    rates = {label: fps[label] / (fps[label] + tns[label] or 1) for label in rows}
    for label in sorted(rows, key=lambda label: -rates[label]):
        fp, tn = fps[label], tns[label]
        rate_elsewhere = (all_fp - fp) / (all_negatives - fp - tn or 1)
        has_enough = fp >= _FEWEST_FALSE_POSITIVES and fp + tn < all_negatives
        if has_enough and rates[label] >= _TIMES_THE_RATE * rate_elsewhere:
            yield Caveat(
                "burden-on-segment",
                f"{percent(rates[label])} of the negatives in {quoted(label)} are flagged, against "
                f"{percent(rate_elsewhere)} elsewhere.",
            )
            return


def _impact_ratios(
    moments: Moments, policy: int, cells: Sequence[Array], cases: Array, unseen: Array, rivals: Array
) -> list[Impact]:
    """Return one policy's impact ratio in each segment: its share of cases not flagged, over the highest segment's.

    Each segment has its `cells` in the moments and its effective number of `cases`. `unseen` is the weight of the cases
    without outcomes, by segment and action, and `rivals` marks the segments that may be the highest.
    """
    sides = moments.problem.sides
    if sides is None or not rivals.any():
        return [Impact()] * len(cells)
    passed = moments.decisions[policy].share_given(sides.order[0]) * moments.weights
    seen = np.array([moments.weights[each].sum() for each in cells])
    unseen_passed, unseen = unseen[:, sides.order[0]], unseen.sum(axis=1)
    shares = ((np.array([passed[each].sum() for each in cells]) + unseen_passed) / (seen + unseen)).clip(0, 1)
    cases = cases * (1 + unseen / seen)
    if not (highest := shares[rivals].max()):
        return [Impact()] * len(cells)
    ratios, (lows, highs) = shares / highest, ratio_to_highest(shares, cases, rivals)
    limits = zip(
        ratios.round(12).tolist(), np.minimum(lows, ratios).tolist(), np.maximum(highs, ratios).tolist(), strict=True
    )
    return [Impact(ratio, low, high if np.isfinite(high) else None) for ratio, low, high in limits]


def _squared_weights(moments: Moments, segment: Term) -> Array:
    """Return each segment's sum of squared weights, for Kish's effective number of cases.

    A cluster's rows may all be decided alike, so they count as one case.
    """
    problem = moments.problem
    if CLUSTER.value not in problem.cases.labels:
        return np.bincount(moments.segments, moments.second[:, 0, 0])
    keys = [problem.per_case.label_key(code) for code in (segment, CLUSTER)]
    query = Query(keys, [problem.population.weight(moments.parts)], (), problem.among(moments.parts))
    [tally] = problem.table.tally(query)
    return np.bincount(tally.keys[0], tally.sums[0] ** 2)
