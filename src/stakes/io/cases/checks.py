"""What must hold of every row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import listing, quoted
from stakes.core.expression import Call, Expression, Name, written
from stakes.core.knock_outs import KnockOuts
from stakes.core.numbers import sum_tolerance
from stakes.core.policy import PolicySpec
from stakes.core.words import series
from stakes.io.cases.layout import Check
from stakes.io.cases.predicted import Predicted

_LARGEST_FREQUENCY = 1e13
_LARGEST_LABEL = 1e300
# How far the range of some scores must lie from another scale before a score on that scale is no new extreme. The
# least gap spares log odds and small counts, and the share of the range's width spares amounts.
_GAP_FROM_PROBABILITIES, _GAP_FROM_PERCENTAGES, _GAP_IN_WIDTHS = 10, 100, 0.2
# Past this gap the width is no excuse, or one code such as 9999 among points would let probabilities through.
_GAP_AT_ANY_WIDTH = 200
# The usual codes for no score, and how many widths of the range one must lie beyond it to be taken for a code.
_CODES = (-9999, -999, 999, 9999, 99999, 999999)
CODE_IN_WIDTHS = 2


def of_sizes(weight: str | None, frequency: str | None) -> Iterator[Check]:
    if weight is not None:
        yield Check(terms.column(weight) >= 0.0, f"the weight in {quoted(weight)} is negative.")
    if frequency is not None:
        count = terms.column(frequency)
        yield Check(
            terms.apply("whole", terms.clip(count, 0.0, _LARGEST_FREQUENCY)).equals(count),
            f"the frequency in {quoted(frequency)} is negative or not whole. For sampling weights, use {Arg.WEIGHT}.",
        )


def of_costs(costs: CostTable) -> Iterator[Check]:
    for a, y in costs.positions():
        if isinstance(cell := costs.resolved[a][y], Call):
            yield Check(
                terms.apply("abs", terms.from_expression(cell)) <= limits.MAGNITUDE,
                f"the cost {quoted(costs.cell_name(a, y))} divides by zero or is past {limits.MAGNITUDE:g}.",
            )


def of_probabilities(columns: Sequence[str]) -> Iterator[Check]:
    """One column for the positive outcome, or one for each outcome."""
    chances = [terms.column(name) for name in columns]
    for name in columns:
        yield _within(name, 0, 1, "is read as a probability, but is outside 0 to 1.")
    if len(columns) > 1:
        yield Check(
            terms.apply("abs", terms.fold("+", chances) - 1.0) <= sum_tolerance(len(columns)),
            f"the probabilities in {listing(columns)} do not add up to one.",
        )


def of_predicted(predicted: Predicted) -> Check:
    """One minus a score is from 0 to 1 just when the score is."""
    message = f"{quoted(predicted.score)} is read as a probability ({Arg.PREDICTED}), but is outside 0 to 1."
    message += " If it is a percentage, divide it by 100."
    return replace(_within(predicted.name, 0, 1, ""), message=message)


def of_policy(spec: PolicySpec) -> Iterator[Check]:
    """Of the new cases that a policy decides."""
    knock_outs = spec.decider.knock_outs
    # First, as it is only for want of their answer that a case may need a score.
    yield from of_knock_outs(knock_outs)
    yield from unless_knocked_out(of_scores(spec), knock_outs)
    yield from of_amounts(spec)
    if (segments := spec.segments) and spec.column_kinds.get(segments.column) == "boolean":
        is_read = terms.apply("abs", segments.reading.term) <= _LARGEST_LABEL
        check = Check(is_read, f"{quoted(segments.column)} is neither true nor false.", shown=(segments.column,))
        yield from unless_knocked_out([check], knock_outs)


def of_scores(spec: PolicySpec) -> Iterator[Check]:
    """That they are on the scale that the policy was made on."""
    scores = [score.column for score in spec.scores if score.column in spec.decider.columns]
    if spec.probabilities and scores:
        if spec.decider.pricing or spec.kind == "most-likely":
            yield from of_probabilities(scores)
        else:
            # A threshold only ranks, so a score may stray a little. Percentages or points would be misread.
            yield _within(scores[0], -1, 2, "is far outside 0 to 1, where the scores that made the rule were.")
    for name in (each for each in scores if each in spec.score_ranges and not spec.probabilities):
        yield from _of_points(name, *spec.score_ranges[name])


def _of_points(name: str, low: float, high: float) -> Iterator[Check]:
    """Refuses a score that belongs to another usual scale, or is a usual code. Distance alone refuses nothing."""
    score, width, from_zero = terms.column(name), high - low, max(low, -high)
    made_on = f"the scores that made the rule ran from {low:g} to {high:g}"
    way_out = f"give it a knock-out with {Arg.FORCE}."
    other_scale = None
    if from_zero - 100 > max(_GAP_FROM_PERCENTAGES, _GAP_IN_WIDTHS * width):
        other_scale = 100, "a probability, a percentage or log odds"
    elif from_zero - 1 > min(_GAP_FROM_PROBABILITIES + _GAP_IN_WIDTHS * width, _GAP_AT_ANY_WIDTH):
        other_scale = 1, "a probability"
    if other_scale:
        top, example = other_scale
        yield Check(
            terms.apply("abs", score) > float(top),
            f"{quoted(name)} is from -{top} to {top}, as {example} would be, but {made_on}. Give scores on that scale, "
            f"or make the rule again on the new one. If the value is a code for no score, {way_out}",
            shown=(name,),
        )
    if codes := tuple(code for code in _CODES if max(low - code, code - high) > CODE_IN_WIDTHS * width):
        yield Check(
            terms.fold("and", [(score < float(code)) | (score > float(code)) for code in codes]),
            f"{quoted(name)} holds a usual code for no score, and {made_on}. To decide such cases, make the rule again "
            f"and {way_out}",
            shown=(name,),
            excluded=(name, codes),
        )


def of_amounts(spec: PolicySpec) -> Iterator[Check]:
    """That a policy's costs and spending can be worked out."""
    if pricing := spec.decider.pricing:
        yield from of_costs(pricing.costs)
    yield from map(of_spend, spec.spending)


def of_spend(spend: Expression) -> Check:
    amount = terms.from_expression(spend)
    return Check(
        (amount >= 0.0) & (amount <= limits.MAGNITUDE),
        f"the spending {quoted(written(spend))} is negative, or divides by zero.",
    )


def of_knock_outs(knock_outs: KnockOuts) -> Iterator[Check]:
    """A condition needs no answer for a case that an earlier one decides."""
    for position, rule in enumerate(knock_outs):
        columns = rule.truth.columns
        unsettled = [name for name in columns if "" not in rule.truth.texts(name)]
        fault = "is not the number, date or boolean that the condition needs. Correct it."
        if unsettled:
            fault = (
                "is missing (as NA is, unless the condition names it), or is not the number, date or boolean that the "
                "condition needs. Fill it in, or say in the condition what a gap means, as in "
                f"\"{written(Name(unsettled[0]))} != '' and ...\"."
            )
        yield Check(
            terms.fold("or", [*(each.holds for each in knock_outs.rules[: position + 1]), rule.fails]),
            f"the knock-out {quoted(rule.condition)} cannot be decided, because {series(map(quoted, columns), 'or')} "
            f"{fault}",
            shown=tuple(columns),
        )


def unless_knocked_out(required: Iterable[Check], knock_outs: KnockOuts) -> Iterator[Check]:
    """The score of a case that is knocked out may be anything."""
    excuses = [rule.holds for rule in knock_outs]
    for check in required:
        yield (
            replace(check, holds=terms.fold("or", [check.holds, *excuses]), span=None, excluded=None)
            if excuses
            else check
        )


def _within(name: str, low: int, high: int, fault: str) -> Check:
    values = terms.column(name)
    return Check((values >= float(low)) & (values <= float(high)), f"{quoted(name)} {fault}", (name, low, high))
