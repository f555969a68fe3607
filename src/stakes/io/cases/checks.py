"""The checks that every row of the cases must pass. Each is a term, so files, Spark and SQL all apply the same ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.errors import listing, quoted
from stakes.core.expression import Call, Expression, Name, written
from stakes.core.knock_outs import KnockOuts
from stakes.core.label_maps import map_of
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import sum_tolerance
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.core.words import series
from stakes.io.cases.layout import MOST_TO_DROP, UNREADABLE, Check, lacks_score
from stakes.io.cases.predicted import Predicted
from stakes.io.cases.score_scale import needs_no_score, scales_of

_LARGEST_FREQUENCY = 1e13
_LARGEST_LABEL = 1e300


def weight_checks(weight: str | None, frequency: str | None) -> Iterator[Check]:
    """Yield the checks that the column of weights is not negative, and that the column of frequencies holds counts."""
    if weight is not None:
        yield Check(terms.column(weight) >= 0.0, f"the weight in {quoted(weight)} is negative.")
    if frequency is not None:
        count = terms.column(frequency)
        yield Check(
            terms.apply("whole", terms.clip(count, 0.0, _LARGEST_FREQUENCY)).equals(count),
            f"the frequency in {quoted(frequency)} is negative or not whole. For sampling weights, use {Arg.WEIGHT}.",
        )


def cost_checks(costs: CostTable) -> Iterator[Check]:
    """Yield a check for each cost that is a formula: that it neither divides by zero nor grows too large."""
    for a, y in costs.positions():
        if isinstance(cell := costs.resolved[a][y], Call):
            yield Check(
                terms.apply("abs", terms.from_expression(cell)) <= limits.MAGNITUDE,
                f"the cost {quoted(costs.cell_name(a, y))} divides by zero or is past {limits.MAGNITUDE:g}.",
            )


def probability_checks(columns: Sequence[str]) -> Iterator[Check]:
    """Yield the checks that these columns are from 0 to 1 and, if there is one for each outcome, add up to 1."""
    chances = [terms.column(name) for name in columns]
    for name in columns:
        yield _within(name, 0, 1, "is read as a probability, but is outside 0 to 1.")
    if len(columns) > 1:
        yield Check(
            terms.apply("abs", terms.fold("+", chances) - 1.0) <= sum_tolerance(len(columns)),
            f"the probabilities in {listing(columns)} do not add up to one.",
        )


def predicted_class_check(predicted: Predicted) -> Check:
    """Return the check that a score which is the probability of the predicted class is from 0 to 1.

    It tests the probability of the positive class, which is the score or one minus it, and so is from 0 to 1 just when
    the score is.
    """
    message = f"{quoted(predicted.score)} is read as a probability ({Arg.PREDICTED}), but is outside 0 to 1."
    message += " If it is a percentage, divide it by 100."
    return replace(_within(predicted.name, 0, 1, ""), message=message)


def policy_checks(spec: PolicySpec) -> Iterator[Check]:
    """Yield every check that a new case must pass before the policy can decide it."""
    knock_outs = spec.decider.knock_outs
    # These come first, because a case may seem to need a score only for want of a knock-out's answer.
    yield from knock_out_checks(knock_outs)
    for scores in spec.score_sets:
        yield from unless([*_readable(spec, scores[0]), *score_checks(spec, scores)], needs_no_score(spec, scores[0]))
    yield from amount_checks(spec)
    if (segments := spec.segments) and spec.column_kinds.get(segments.column) == "boolean":
        is_read = terms.apply("abs", segments.reading.term) <= _LARGEST_LABEL
        check = Check(is_read, f"{quoted(segments.column)} is neither true nor false.", shown=(segments.column,))
        yield from unless_knocked_out([check], knock_outs)


def _readable(spec: PolicySpec, column: str) -> Iterator[Check]:
    """Yield the check that a priced score is a number. The reader lets any cell through, as it may not be needed."""
    if column in spec.awaited:
        is_read = terms.where(terms.column(column).equals(UNREADABLE), 0, 1) > 0
        fault = (
            "is not a number, or a label that its map has. If the score has yet to be asked for, leave it blank. If "
            "none could be had, leave the case out and decide it by hand."
        )
        yield Check(is_read, f"{quoted(column)} is needed, but {fault}", shown=(column,))


def bought_checks(spec: PolicySpec) -> Iterator[Check]:
    """Yield the checks that a past case has each priced score that the policy would have bought for it.

    A usual code for no score, such as 9999, counts as a gap.
    """
    for column in spec.awaited:
        codes = (code for scale in scales_of(spec) if scale.column == column for code in scale.codes)
        has_none = terms.fold("or", [lacks_score(column), *(terms.column(column).equals(code) for code in codes)])
        yield Check(
            terms.where(has_none, spec.decider.uses(column), 0).equals(0),
            f"the saved rule needs {quoted(column)} for this case, which lacks it or has a code for no score. So what "
            f"the rule would have done is not known. Fill the score in or, if under {MOST_TO_DROP:.0%} of the cases "
            f"could not get it, leave them out with {Arg.DROP_MISSING}.",
            lacks=column,
        )


def score_checks(spec: PolicySpec, scores: tuple[str, ...]) -> Iterator[Check]:
    """Yield the checks that a case's `scores`, one of `spec.score_sets`, are on the scale that made the policy."""
    scales, are_the_rules = [scale for scale in scales_of(spec) if scale.column in scores], scores == spec.rule_scores
    if not scores or not (are_the_rules or scales):
        return
    if all(map_of(name, spec.maps) for name in scores) and not _reads_probabilities(spec):
        return  # A map gives only numbers that were stated.
    if are_the_rules and spec.bands and not map_of(spec.bands.column, spec.maps):
        yield _band_check(spec.bands)
    if are_the_rules and _reads_probabilities(spec):
        yield from probability_checks(scores)
        return
    if spec.probabilities if are_the_rules else scales[0].are_probabilities:
        # A threshold only ranks, so a score may stray a little. Percentages or points would be misread.
        yield _within(scores[0], -1, 2, "is far outside 0 to 1, where the scores that made the rule were.")
    yield from (check for scale in scales for check in scale.checks())


def _band_check(bands: NamedBands) -> Check:
    """Return the check that a score is that of one of the bands."""
    return Check(
        terms.fold("or", [terms.column(bands.column).equals(value) for value in bands.values]),
        f"{quoted(bands.column)} is not one of the rule's bands: {listing(bands.names, 12)}. The rule was made on "
        "a table of bands, so it is no cutoff for raw scores. Give each case its band.",
        shown=(bands.column,),
    )


def _reads_probabilities(spec: PolicySpec) -> bool:
    """Whether the policy uses its scores as probabilities, to work out expected costs or the likeliest outcome.

    A plain threshold does not, even on probabilities, since it only ranks by them.
    """
    return spec.probabilities and (spec.decider.pricing is not None or spec.kind == "most-likely")


def amount_checks(spec: PolicySpec) -> Iterator[Check]:
    """Yield the row checks that the cost formulas which a policy decides by, and what a case takes of a budget, come to
    usable numbers.
    """
    if pricing := spec.decider.pricing:
        yield from cost_checks(pricing.costs)
    yield from map(spend_check, spec.spending)


def spend_check(spend: Expression) -> Check:
    """Return the check that what a case takes of a budget is a number that is not negative."""
    amount = terms.from_expression(spend)
    return Check(
        (amount >= 0.0) & (amount <= limits.MAGNITUDE),
        f"the spending {quoted(written(spend))} is negative, or divides by zero.",
    )


def knock_out_checks(knock_outs: KnockOuts) -> Iterator[Check]:
    """Yield a row check for each knock-out, a condition that forces an action: that no missing or bad cell leaves it
    undecided.

    A case that an earlier knock-out decides passes.
    """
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
    """Yield each check, waived for the cases that a knock-out decides, whose score may be anything."""
    return unless(required, terms.fold("or", [rule.holds for rule in knock_outs]) if knock_outs else None)


def unless(required: Iterable[Check], excuse: Term | None) -> Iterator[Check]:
    """Yield each check, waived for the cases of which `excuse` is true."""
    for check in required:
        yield check if excuse is None else replace(check, holds=check.holds | excuse, span=None, excluded=None)


def _within(name: str, low: int, high: int, fault: str) -> Check:
    """Return the check that a column is from `low` to `high`. `fault` follows the column's name in the message."""
    values = terms.column(name)
    return Check((values >= float(low)) & (values <= float(high)), f"{quoted(name)} {fault}", (name, low, high))
