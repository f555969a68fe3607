"""What a reader must know about the cases and the set-up before trusting an evaluation."""

from collections.abc import Iterator, Sequence

import numpy as np

from stakes.analysis.formula import cost_caveats
from stakes.analysis.study import Study
from stakes.core import terms
from stakes.core.errors import listing, quoted
from stakes.core.labels import label_key
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat, PolicyResult
from stakes.core.words import counted, series
from stakes.data.cases import FOLDS, GROUP
from stakes.data.table import Query

_FEW_CASES = 30


def study_caveats(study: Study, asked_in_sample: bool) -> Iterator[Caveat]:
    if study.design.basis == "in-sample" and study.models:
        why = "As asked" if asked_in_sample else f"With too few cases for {FOLDS} folds to each hold both outcomes"
        yield Caveat(
            "in-sample",
            f"{why}, fitted rules are judged on the rows that tuned them. Their costs, intervals and verdicts "
            "flatter them; expect higher costs on new cases.",
        )
    yield from _input_caveats(study)
    if study.known_after:
        yield Caveat(
            "known-after-outcome",
            f"{listing(study.known_after)} is taken as known only after the outcome, because you said so or because "
            "it gives the outcome away. It prices decisions, but rules use its average for each outcome instead.",
        )
    yield from _errors_that_pay(study) if study.costs.columns else cost_caveats(study.costs, study.sides)
    if study.capacity and study.design.basis == "held-out":
        yield from _divided_capacity(study)
    judged = study.census.cases[study.design.judged, :].sum(axis=0)
    if study.sides and judged.min() < _FEW_CASES and judged.sum() >= _FEW_CASES:
        label = quoted(study.costs.outcomes[judged.argmin()])
        yield Caveat(
            "few-cases", f"Only {figure(judged.min())} of the judged cases are {label}; the figures are rough."
        )


def _input_caveats(study: Study) -> Iterator[Caveat]:
    for source in study.cases.sources:
        if source.dropped:
            message = f"Dropped {counted(source.dropped, 'row')} of {source.name} with a missing value."
            yield Caveat("dropped-rows", message)
    for note in study.cases.notes:
        yield Caveat("input", note)
    others = [mark for mark in study.cases.labels.get("split", ()) if label_key(mark) != "train"]
    if len(others) > 1:
        yield Caveat("several-splits", f"All rows not marked 'train' are judged together: {listing(others)}.")


def _errors_that_pay(study: Study) -> Iterator[Caveat]:
    cells = [[terms.from_expression(cell) for cell in row] for row in study.costs.resolved]
    pays = [
        cells[wrong][outcome] < cells[right][outcome]
        for outcome, right in enumerate(study.natural)
        for wrong in set(study.natural) - {right}
    ]
    if not pays:
        return
    [tally] = study.table.tally(Query((), [terms.where(terms.fold("or", pays), study.powers[0], 0.0)]))
    if count := tally.sums[0, 0]:
        yield Caveat(
            "errors-pay",
            f"For {figure(count)} of all {figure(study.census.cases.sum())} cases "
            f"({percent(count / study.census.cases.sum())}) an error costs less than the right decision, "
            "as it does where an amount is negative or too small to be worth acting on.",
        )


def _divided_capacity(study: Study) -> Iterator[Caveat]:
    capacity = study.capacity
    if capacity is None or capacity.per is None or all(limit.is_share for limit in capacity.limits):
        return
    [tally] = study.table.tally(Query([study.label_key(GROUP), study.part_key]))
    if len(np.unique(tally.keys[0])) < len(tally.rows):
        yield Caveat(
            "capacity-divided",
            f"Tuning and judged rows share values of {quoted(capacity.per)}, so the whole capacity is offered to "
            "just the judged part of each. Scale it down to match, or give it as a share.",
        )


def unused_actions(study: Study, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    """Under per-case costs, which the costs alone cannot tell."""
    weighing = [each for each in policies if each.rule in ("expected-cost", "calibrated")]
    limited = (
        [study.costs.actions[limit.action] for limit in study.capacity.limits if not limit.size]
        if study.capacity
        else []
    )
    never = [
        name for name in study.costs.actions if name not in limited and not any(x.workload[name] for x in weighing)
    ]
    if study.costs.columns and weighing and never:
        yield Caveat(
            "never-worth-taking", f"For no judged case is it worth choosing {series(map(quoted, never), 'or')}."
        )


def capacity_caveats(study: Study, policies: Sequence[PolicyResult]) -> Iterator[Caveat]:
    tied = [each.name for each in policies if each.model and any(use.shared_slots for use in each.capacity)]
    if tied:
        yield Caveat(
            "ties-at-capacity",
            f"Under {series(tied)}, cases tie for the last places. They share them equally, as a fair draw would "
            "on average, so counts can be fractions.",
        )
    if study.capacity and study.sides and study.models and len(study.costs.actions) > 2:
        yield Caveat(
            "bands-before-capacity",
            "Tuned bands are chosen without the capacity, which is then filled by calibrated expected gain.",
        )
