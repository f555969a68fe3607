"""This module matches the labels of a confusion table to the actions and outcomes of the costs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from stakes.core.arguments import Arg
from stakes.core.costs import NEGATIVE, POSITIVE, CostTable, Sides
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import find_label, label_key
from stakes.core.words import series

Cells = Mapping[str, Mapping[str, object]]

_SIGNS = {POSITIVE: "1", "pos": "1", "+": "1", NEGATIVE: "0", "neg": "0", "-": "0"}
_TEST = r"(?:(?:index |screening )?test(?:ed)?(?: result)?|screen(?:ed|ing)?|result)"


@dataclass(frozen=True)
class Placement:
    """This maps each label of a confusion table to its position in the costs.

    `note` says so in words, where a label is not the costs' own.
    """

    actions: Mapping[str, int]
    outcomes: Mapping[str, int]
    note: str | None = None


def _sign(label: object) -> str | None:
    """Return "1" for a label that plainly means positive, such as "pos" or "+", "0" for a negative one, or
    else None.
    """
    return _SIGNS.get(label_key(label))


def _test_sign(decision: str) -> str | None:
    """Return "1" or "0" for a decision labelled like `Test positive`, `Negative screen` or `pos`, or else None."""
    return _sign(re.sub(rf"^{_TEST}[ _:]*|[ _]{_TEST}$", "", label_key(decision)))


def _class_key(label: object) -> str:
    """Return a class label in the form by which labels are matched.

    Every plain word for positive, such as "pos" or "+", gives "1", and every one for negative gives "0".
    """
    return _sign(label) or label_key(label)


def _outcome_labels(cells: Cells) -> list[str]:
    """Return the distinct outcome labels of a confusion table, in the order in which they appear."""
    return list(dict.fromkeys(label for row in cells.values() for label in row))


def _by_name(labels: Iterable[str], names: Sequence[str]) -> dict[str, int] | None:
    """Return each label's position among the names, or None unless every label is one of them."""
    positions = {label: find_label(label, names) for label in labels}
    known = {label: position for label, position in positions.items() if position is not None}
    return known if len(known) == len(positions) else None


def place_in_shorthand(policy: str, cells: Cells, costs: CostTable, positive: object) -> Placement:
    """Match the labels of the confusion table called `policy` to the costs of --fp and --fn. Raise if that is unclear.

    The first action of those costs is the flag, and their first outcome is the positive one.
    """
    actual, actions = _outcome_labels(cells), _by_name(cells, costs.actions)
    classes = {_class_key(label): label for label in actual}
    if len(classes) > 2:
        raise StakesError(
            f"{quoted(policy)} has the classes {listing(actual)}, but {Arg.FP} and {Arg.FN} are for two. Give "
            f"{Arg.COSTS.given('FILE')}."
        )
    flagged = None
    if actions is None and all(map(_test_sign, cells)) and not set(map(_class_key, cells)) <= classes.keys():
        actions = {label: int(_test_sign(label) == "0") for label in cells}
        flagged = next((label for label, action in actions.items() if action == 0 and not _sign(label)), None)
    if actions is None:
        classes = {_class_key(label): label for label in cells} | classes
    if len(classes) > 2:
        raise StakesError(
            f"{quoted(policy)} has the decisions {listing(cells)} and the outcomes {listing(actual)}, so it is unclear "
            "which decision is the flag. Label the decisions as the outcomes are, or flag and pass; or give "
            f"{Arg.COSTS}."
        )
    if positive is None and not classes.keys() <= {"0", "1"}:
        raise StakesError(
            f"Say which class of {quoted(policy)} is positive with {Arg.POSITIVE}: {listing(classes.values())}."
        )
    key = "1" if positive is None else _class_key(positive)
    if positive is not None and key not in classes:
        raise StakesError(
            f"{Arg.POSITIVE} names {quoted(positive)}, but the classes of {quoted(policy)} are "
            f"{listing(classes.values())}."
        )
    note = None
    if key in classes and (label_key(classes[key]) != POSITIVE or actions is None):
        note = f"The positive class is {quoted(classes[key])}"
        if actions is None:
            note += ", and to predict it is to flag"
        note += f", and {quoted(flagged)} is the flag" if flagged else ""
    return Placement(
        actions or {label: int(_class_key(label) != key) for label in cells},
        {label: int(_class_key(label) != key) for label in actual},
        note and f"{note}.",
    )


def outcome_names(placements: Sequence[Placement]) -> tuple[str, ...] | None:
    """Return the tables' own names for the positive and the negative class, to use with --fp and --fn.

    It is None unless every table calls them the same, and by more than a plain word for positive and negative.
    """
    named = {(y, label_key(label)): str(label) for each in placements for label, y in each.outcomes.items()}
    if sorted(y for y, _ in named) != [0, 1] or all(_sign(label) == str(1 - y) for (y, _), label in named.items()):
        return None
    return tuple(named[key] for key in sorted(named))


def place_in_costs(
    policy: str, cells: Cells, costs: CostTable, sides: Sides | None, matrix: Sequence[Sequence[Fraction]]
) -> Placement:
    """Match the labels of the confusion table called `policy` to a full cost table. Raise if that is unclear.

    Its decisions are the costs' actions, or else predicted classes, each leading to the action that suits it.
    """

    def outcome_of(label: str) -> int | None:
        """Return the position of the outcome that a label names, or plainly means, or else None."""
        position = find_label(label, costs.outcomes)
        if position is None and sides and _sign(label):
            return sides.positive if _sign(label) == "1" else sides.negative
        return position

    outcomes = {}
    for label in _outcome_labels(cells):
        if (position := outcome_of(label)) is None:
            advice = f" Name the positive one with {Arg.POSITIVE}." if _sign(label) and len(costs.outcomes) == 2 else ""
            raise StakesError(
                f"{quoted(policy)} has the outcome {quoted(label)}, but the costs cover {listing(costs.outcomes)}."
                + (advice or " Give the classes the same names in both.")
            )
        outcomes[label] = position
    if (actions := _by_name(cells, costs.actions)) is not None:
        return Placement(actions, outcomes)
    positions = {label: outcome_of(label) for label in cells}
    for label in cells:
        if positions[label] is None and sides and (sign := _test_sign(label)):
            positions[label] = sides.positive if sign == "1" else sides.negative
    predicted = {label: position for label, position in positions.items() if position is not None}
    if len(predicted) < len(cells):
        unknown = next(label for label in cells if find_label(label, costs.actions) is None)
        raise StakesError(
            f"{quoted(policy)} has the action {quoted(unknown)}, but the costs cover {listing(costs.actions)}."
        )
    suited = _suited_actions(matrix)
    if suited is None or any(find_label(x, costs.actions) not in (None, suited[y]) for x, y in predicted.items()):
        raise StakesError(
            f"{quoted(policy)} predicts {listing(cells)}, but the actions of the costs are {listing(costs.actions)}, "
            "and it is unclear which prediction leads to which. Label its decisions with those actions."
        )
    actions = {label: suited[y] for label, y in predicted.items()}
    pairs = series(f"{quoted(label)} leads to {quoted(costs.actions[a])}" for label, a in actions.items())
    return Placement(actions, outcomes, f"Each predicted class gets the action that suits it: {pairs}.")


def _suited_actions(matrix: Sequence[Sequence[Fraction]]) -> list[int] | None:
    """Return the action that suits each outcome, from a cost matrix by action and outcome.

    It is None unless the matrix is square and clearly pairs each outcome with an action of its own.
    """
    if len(matrix) != len(matrix[0]):
        return None
    if len(matrix) == 2:
        # One action may be the cheaper under both outcomes, and still suit one of them better.
        first, second = (row[0] - row[1] for row in matrix)
        return None if first == second else [0, 1] if first < second else [1, 0]
    columns = list(zip(*matrix, strict=True))
    cheapest = [column.index(min(column)) for column in columns if column.count(min(column)) == 1]
    return cheapest if len(set(cheapest)) == len(matrix) else None
