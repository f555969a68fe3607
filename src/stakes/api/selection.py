"""The arguments of `evaluate` that say which rows are the cases, and where their columns come from."""

from collections.abc import Iterator
from types import SimpleNamespace

from stakes.core.arguments import Arg
from stakes.core.conditions import parse_condition
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, known_as, listing, quoted
from stakes.core.labels import name_key
from stakes.io.cases import Selection
from stakes.io.predicted import Predicted
from stakes.io.reading.ranges import CellRange, parse_range
from stakes.io.rows.keys import BY_POSITION


def selection_conflicts(given: SimpleNamespace, actual: str, costs: CostTable) -> Iterator[tuple[object, str]]:
    yield not isinstance(given.where, str | None), f"{Arg.WHERE} takes a condition as text, such as 'year >= 2025'."
    yield given.train is not None and given.split is None, f"{Arg.TRAIN} has no effect without {Arg.SPLIT}."
    yield given.on is not None and given.outcomes is None, f"{Arg.ON} has no effect without {Arg.OUTCOMES}."
    yield (
        given.outcomes is not None and given.on is None,
        f"Say how {Arg.OUTCOMES} matches the cases: {Arg.ON.given('COL')} for a key that both hold, or "
        f"{Arg.ON.given('position')} for row by row.",
    )
    has_test_part = given.test_sheet is not None or given.test_range is not None
    yield (
        given.on == BY_POSITION and (given.test is not None or has_test_part),
        f"{Arg.ON.given('position')} cannot share one file of outcomes between the cases and the test rows. Join on a "
        "key.",
    )
    yield (
        has_test_part and given.test is None and not _are_apart(given),
        f"The tuning and judged rows must be different cells. Name two sheets with {Arg.SHEET} and {Arg.TEST_SHEET}, "
        f"or two parts that do not overlap with {Arg.RANGE} and {Arg.TEST_RANGE}.",
    )
    if given.predicted is not None:
        yield (
            len(given.score) != 1 or given.lower_is_positive or given.probabilities,
            f"{Arg.PREDICTED} goes with one {Arg.SCORE}, the probability of the class in that column, and no other "
            "model.",
        )
        yield (
            given.policy,
            f"{Arg.PREDICTED} cannot go with {Arg.POLICY}, which reads its score as it stands. Evaluate them apart.",
        )
        yield (
            name_key(given.predicted) in map(name_key, [actual, *given.score]),
            f"{Arg.PREDICTED} names the model's own class, so {quoted(given.predicted)} cannot also be the outcome or "
            "the score.",
        )
        yield (
            len(costs.outcomes) > 2,
            f"{Arg.PREDICTED} is for two outcomes, but the costs have {listing(costs.outcomes)}.",
        )


def selection_from(given: SimpleNamespace, positive: object) -> Selection:
    predicted = None
    if given.predicted is not None:
        # Without --positive the labels must be 0/1, true/false or yes/no, whose positive is the label 1.
        label, shown = ("1", "positive") if positive is None else (str(positive), positive)
        is_trusted = name_key(given.score[0]) in map(name_key, given.trust)
        predicted = Predicted(given.predicted, given.score[0], label, f"P({shown})", is_trusted)
        if name_key(predicted.name) == name_key(predicted.score):
            raise StakesError(
                f"With {Arg.PREDICTED}, {quoted(predicted.name)} names the turned score. Rename that column."
            )
    if given.test_range is not None:
        _test_range(given.test_range)
    where = None if given.where is None else parse_condition(given.where, Arg.WHERE)
    return Selection(where, given.outcomes, given.on, predicted, given.test_sheet, given.test_range)


def _test_range(text: str) -> CellRange:
    with known_as({Arg.RANGE: Arg.TEST_RANGE}):
        return parse_range(text)


def _are_apart(given: SimpleNamespace) -> bool:
    if None not in (given.sheet, given.test_sheet) and name_key(given.sheet) != name_key(given.test_sheet):
        return True
    if None in (given.range, given.test_range):
        return False
    tuning, judged = parse_range(given.range), _test_range(given.test_range)
    spans = ((tuning.rows, judged.rows), (tuning.columns, judged.columns))
    return any(first.stop <= second.start or second.stop <= first.start for first, second in spans)
