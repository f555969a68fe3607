"""The same policies, group by group."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stakes.analysis.costing import pricing
from stakes.analysis.costing.moments import exact_sums
from stakes.analysis.evaluation.disclosure import HIDDEN_AMONG
from stakes.analysis.evaluation.scoring import Scoring
from stakes.backends.table import Array
from stakes.core.errors import quoted
from stakes.core.labels import name_key
from stakes.core.numbers import amount, denoised, percent
from stakes.core.results import Caveat, Segment, SegmentPolicy
from stakes.core.words import counted, series


@dataclass(frozen=True)
class SegmentCells:
    """`small` segments could give single cases away, so reports show them only as one that is `pooled`."""

    label: str
    codes: Sequence[int]
    cells: Array
    small: bool = False
    pooled: bool = False


def segment_cells(scoring: Scoring) -> list[SegmentCells]:
    """In the order that a reader expects, with the pool of small segments last."""
    moments, labels = scoring.moments, scoring.problem.cases.labels.get("segment")
    if labels is None:
        return []
    order = np.argsort(moments.segments, kind="stable")
    codes, starts = np.unique(moments.segments[order], return_index=True)
    found = [
        SegmentCells(labels[code], [int(code)], cells, small=bool(moments.cases[cells].sum() < HIDDEN_AMONG))
        for code, cells in zip(codes, np.split(order, starts[1:]), strict=True)
    ]
    found.sort(key=lambda each: re.sub(r"\d+", lambda run: run[0].zfill(20), name_key(each.label)))
    if small := [each for each in found if each.small]:
        label = f"({counted(len(small), 'segment')} of under {HIDDEN_AMONG} cases)"
        cells = np.concatenate([each.cells for each in small])
        found.append(SegmentCells(label, [each.codes[0] for each in small], cells, pooled=True))
    return found


def segments(scoring: Scoring, reference: int) -> list[Segment]:
    problem, moments, found = scoring.problem, scoring.moments, []
    overtime = [moments.overtime(policy) for policy in range(len(scoring.candidates))]
    for segment in segment_cells(scoring):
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
                overtime_cost=denoised(float(overtime[policy][cells].sum())),
            )
            for policy, candidate in enumerate(scoring.candidates)
        ]
        totals = [result.total_cost or Fraction(0) for result in results]
        policies = tuple(
            SegmentPolicy(each.name, total, each.cost_per_case, totals[reference] - total, each.workload, each.metrics)
            for each, total in zip(results, totals, strict=True)
        )
        positives = float(moments.first[cells, 0] @ (moments.outcomes[cells] == problem.positive))
        prevalence = denoised(positives) / cases if problem.sides else None
        found.append(Segment(segment.label, cases, prevalence, policies, segment.small, segment.pooled))
    return found


def segment_caveats(found: Sequence[Segment], policy: int, reference: str) -> Iterator[Caveat]:
    """Where the saving comes from one group, or a burden falls on one."""
    found = [segment for segment in found if not segment.small]
    if len(found) < 2:
        return
    rows = {segment.segment: segment.policies[policy] for segment in found}
    cases = {segment.segment: segment.cases / sum(each.cases for each in found) for segment in found}
    name, total = found[0].policies[policy].name, sum(row.saving for row in rows.values())
    top = max(rows, key=lambda label: rows[label].saving)
    if total > 0 and (share := rows[top].saving / total) > 0.5 and share > cases[top] + 0.25:
        yield Caveat(
            "saving-concentrated",
            f"{quoted(top)} has {percent(cases[top])} of the cases but gives {percent(share)} of the saving.",
        )
    if losers := sorted((label for label in rows if rows[label].saving < 0), key=lambda label: rows[label].saving):
        worst = [f"{quoted(label)} (by {amount(-rows[label].saving)})" for label in losers[:3]]
        others = [f"{len(losers) - 3} more"] if len(losers) > 3 else []
        yield Caveat("loses-in-segment", f"{name} costs more than {reference} in {series([*worst, *others])}.")
    counts = {label: (row.metrics.fp or 0, row.metrics.tn or 0) for label, row in rows.items()}
    all_fp, all_tn = (sum(column) for column in zip(*counts.values(), strict=True))
    for label, (fp, tn) in sorted(counts.items(), key=lambda item: -item[1][0] / (sum(item[1]) or 1)):
        elsewhere = (all_fp - fp) / (all_fp + all_tn - fp - tn or 1)
        if fp >= 20 and fp + tn < all_fp + all_tn and fp / (fp + tn) >= 2 * elsewhere:
            yield Caveat(
                "burden-on-segment",
                f"{percent(fp / (fp + tn))} of the negatives in {quoted(label)} are flagged, against "
                f"{percent(elsewhere)} elsewhere.",
            )
            break
