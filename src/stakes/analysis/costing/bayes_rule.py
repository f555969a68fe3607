"""This module gives the rule that follows from the costs alone: take the action of least expected cost.

With two outcomes and p the probability of the positive one, each action's expected cost is a line in p:

    (1 - p) c(action, negative) + p c(action, positive)

The bands are the lower envelope of those lines. Two actions cross at p = (FP - TN) / (FP - TN + FN - TP).
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from stakes.analysis.costing.pricing import cheapest
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, Sides, two_shares
from stakes.core.envelope import lower_envelope
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import obvious_positive, require_label
from stakes.core.numbers import figure, proportion, sum_tolerance
from stakes.core.results import Band, Caveat, RuleFindings
from stakes.core.words import series

ASSUMPTIONS = (
    "The probabilities are calibrated for the cases being decided.",
    "The costs are the same for every case, and one decision does not affect another.",
    "No limit on capacity binds.",
)


def find_positive(costs: CostTable, positive: object, *, required: bool) -> int | None:
    """Return the position of the positive outcome in the costs: the one named by `positive`, or else an obvious one.

    It is None with more than two outcomes. It is never guessed: if it is unclear, raise if `required`, or else return
    None.
    """
    if len(costs.outcomes) > 2:
        if positive is not None:
            raise StakesError(f"{Arg.POSITIVE} is for two outcomes, but the costs have {listing(costs.outcomes)}.")
        return None
    if positive is not None:
        if costs.shorthand:
            raise StakesError(
                f"{Arg.POSITIVE} has no effect here: {Arg.FP} and {Arg.FN} already say which outcome is which."
            )
        return require_label(positive, costs.outcomes, Arg.POSITIVE, "outcomes of the costs")
    outcome = 0 if costs.shorthand else obvious_positive(costs.outcomes)
    if outcome is None and required:
        raise StakesError(f"Say which outcome is the positive one with {Arg.POSITIVE}: {listing(costs.outcomes)}.")
    return outcome


def probability_bands(costs: CostTable, sides: Sides) -> list[tuple[int, Fraction, Fraction]]:
    """Return (action, low, high) for each range of the positive outcome's probability in which one action is cheapest.

    The ranges rise from 0 to 1.
    """
    return [
        (min(stretch.lowest, key=sides.order.index), stretch.low or Fraction(0), stretch.high or Fraction(1))
        for stretch in lower_envelope(costs.lines(sides.positive), Fraction(0), Fraction(1))
    ]


def never_worth_taking(costs: CostTable, sides: Sides | None) -> list[str]:
    """Return the names of the actions that are never the cheapest.

    With two outcomes, they are those off the lower envelope. With more, they are those that another action beats or
    equals for every outcome.
    """
    if sides:
        used = [action for action, _, _ in probability_bands(costs, sides)]
        return [name for action, name in enumerate(costs.actions) if action not in used]
    matrix = costs.matrix()
    return [
        name
        for name, row in zip(costs.actions, matrix, strict=True)
        if any(other != row and all(x <= y for x, y in zip(other, row, strict=True)) for other in matrix)
    ]


def cost_caveats(costs: CostTable, sides: Sides | None) -> list[Caveat]:
    """Return warnings about constant costs: one action is always best, some are never best, or the costs
    are reversed.
    """
    never = never_worth_taking(costs, sides)
    if len(never) == len(costs.actions) - 1:
        [only] = (action for action in costs.actions if action not in never)
        message = f"No action is ever cheaper than {quoted(only)}, whatever the outcome, so no score can help."
        return [Caveat("dominated", message + " Check the costs.")]
    caveats = []
    if never:
        names = series(map(quoted, never))
        caveats.append(Caveat("never-worth-taking", f"At these costs it is never worth choosing {names}."))
    if sides and len(sides.order) == 2 and probability_bands(costs, sides)[0][0] == sides.order[-1]:
        message = (
            "The costs are reversed: each error is cheaper than the right decision, so "
            f"{costs.actions[sides.order[-1]]} suits low probabilities. Check whether profits were entered as costs."
        )
        caveats.append(Caveat("reversed", message))
    return caveats


def rule_from_costs(costs: CostTable, positive: object, probability: object) -> RuleFindings:
    """Return the findings of `stakes rule`: the bands of probability in which each action is cheapest.

    If a `probability` is given, they also have each action's expected cost for that one case.
    """
    matrix = costs.matrix()
    outcome = find_positive(costs, positive, required=not isinstance(probability, Mapping))
    sides = None if outcome is None else costs.sides(outcome, matrix)
    if sides is None and not isinstance(probability, Mapping):
        raise StakesError(
            f"With {len(costs.outcomes)} outcomes there is no single threshold. Price one case with "
            f"{Arg.PROBABILITY}, as OUTCOME=P for each of {listing(costs.outcomes)}, or use `evaluate`."
        )
    bands = [Band(costs.actions[a], low, high) for a, low, high in probability_bands(costs, sides)] if sides else []
    chances = None if probability is None else _chances(costs, outcome, probability)
    expected = chances and {
        action: sum((chance * cost for chance, cost in zip(chances, row, strict=True)), Fraction(0))
        for action, row in zip(costs.actions, matrix, strict=True)
    }
    return RuleFindings(
        costs=costs,
        positive=None if outcome is None else costs.outcomes[outcome],
        threshold=bands[0].high if len(bands) == 2 else None,
        bands=tuple(bands),
        never=tuple(never_worth_taking(costs, sides)),
        assumptions=ASSUMPTIONS,
        caveats=tuple(cost_caveats(costs, sides)),
        probability=dict(zip(costs.outcomes, chances, strict=True)) if chances else None,
        expected_cost=expected or None,
        best=cheapest(expected) if expected else None,
    )


def _chances(costs: CostTable, positive: int | None, probability: object) -> Sequence[Fraction]:
    """Check the probability that the user gave, a number or one for each outcome, and return each outcome's."""
    if not isinstance(probability, Mapping):
        return two_shares(proportion(probability, Arg.PROBABILITY, ends=True), positive)
    given = {
        require_label(label, costs.outcomes, Arg.PROBABILITY, "outcomes"): proportion(value, Arg.PROBABILITY, ends=True)
        for label, value in probability.items()
    }
    if not len(given) == len(probability) == len(costs.outcomes):
        raise StakesError(f"{Arg.PROBABILITY} needs one value for each of {listing(costs.outcomes)}.")
    total = sum(given.values(), Fraction(0))
    if abs(total - 1) > sum_tolerance(len(given)):
        raise StakesError(f"The values of {Arg.PROBABILITY} add up to {figure(total)}, not 1.")
    return [given[outcome] / total for outcome in range(len(given))]
