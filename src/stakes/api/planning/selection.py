"""This module reads the options of `evaluate` that say which rows are the cases, and where their columns come from."""

from collections.abc import Iterator

from stakes.api.options.evaluation import EvaluateOptions, RowChoice
from stakes.core.arguments import Arg
from stakes.core.conditions import parse_condition
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted, renaming_arguments
from stakes.core.labels import name_key
from stakes.io.cases.layout import Selection
from stakes.io.cases.predicted import Predicted
from stakes.io.reading.options import CellRange, parse_range
from stakes.io.rows.keys import BY_POSITION


def join_conflicts(rows: RowChoice) -> Iterator[tuple[object, str]]:
    """Yield (is wrong, message) pairs for misuse of the options that filter the rows and join the outcomes to them."""
    yield not isinstance(rows.where, str | None), f"{Arg.WHERE} takes a condition as text, such as 'year >= 2025'."
    yield rows.on is not None and rows.outcomes is None, f"{Arg.ON} has no effect without {Arg.OUTCOMES}."
    yield (
        rows.outcomes is not None and rows.on is None,
        f"Say how {Arg.OUTCOMES} matches the cases: {Arg.ON.given('COL')} for a key that both hold, or "
        f"{Arg.ON.given('position')} for row by row.",
    )


def selection_conflicts(options: EvaluateOptions, actual: str, costs: CostTable) -> Iterator[tuple[object, str]]:
    """Yield (is wrong, message) pairs for misuse of the options that filter, join and split rows, and of
    `predicted`.
    """
    rows, judging, contenders = options.rows, options.judging, options.contenders
    yield from join_conflicts(rows)
    yield judging.train is not None and judging.split is None, f"{Arg.TRAIN} has no effect without {Arg.SPLIT}."
    yield (
        rows.on == BY_POSITION and judging.has_test,
        f"{Arg.ON.given('position')} cannot share one file of outcomes between the cases and the test rows. Join on a "
        "key.",
    )
    yield (
        judging.has_test_part and judging.test is None and not _test_cells_are_separate(options),
        f"The tuning and judged rows must be different cells. Name two sheets with {Arg.SHEET} and {Arg.TEST_SHEET}, "
        f"or two parts that do not overlap with {Arg.RANGE} and {Arg.TEST_RANGE}.",
    )
    if rows.predicted is not None:
        yield (
            len(contenders.score) != 1 or contenders.lower_is_positive or contenders.probabilities,
            f"{Arg.PREDICTED} goes with one {Arg.SCORE}, the probability of the class in that column, and no other "
            "model.",
        )
        yield (
            contenders.policy,
            f"{Arg.PREDICTED} cannot go with {Arg.POLICY}, which reads its score as it stands. Evaluate them apart.",
        )
        yield (
            name_key(rows.predicted) in map(name_key, [actual, *contenders.score]),
            f"{Arg.PREDICTED} names the model's own class, so {quoted(rows.predicted)} cannot also be the outcome or "
            "the score.",
        )
        yield (
            len(costs.outcomes) > 2,
            f"{Arg.PREDICTED} is for two outcomes, but the costs have {listing(costs.outcomes)}.",
        )


def selection_from(options: EvaluateOptions, positive: object) -> Selection:
    """Return the `Selection` that the options ask for: the row filter, the joined file of outcomes and the test sheet.

    With `predicted`, it also says how to convert the score from the predicted class's probability to that of
    `positive`.
    """
    rows, judging, contenders = options.rows, options.judging, options.contenders
    predicted = None
    if rows.predicted is not None:
        # Without --positive the labels must be 0/1, true/false or yes/no, whose positive is the label 1.
        label, shown = ("1", "positive") if positive is None else (str(positive), positive)
        is_trusted = name_key(contenders.score[0]) in map(name_key, options.checks.trust)
        predicted = Predicted(rows.predicted, contenders.score[0], label, f"P({shown})", is_trusted)
        if name_key(predicted.name) == name_key(predicted.score):
            raise StakesError(
                f"With {Arg.PREDICTED}, {quoted(predicted.name)} names the turned score. Give that column another "
                f"name with {Arg.RENAME}."
            )
    if judging.test_range is not None:
        _test_range(judging.test_range)
    where = None if rows.where is None else parse_condition(rows.where, Arg.WHERE)
    return Selection(where, rows.outcomes, rows.on, predicted, judging.test_sheet, judging.test_range)


def _test_range(text: str) -> CellRange:
    """Parse a range of cells such as B6:E206, with any error naming `test_range`."""
    with renaming_arguments({Arg.RANGE: Arg.TEST_RANGE}):
        return parse_range(text)


def _test_cells_are_separate(options: EvaluateOptions) -> bool:
    """Return whether the tuning and test cases are on different worksheets, or in ranges that do not overlap."""
    reading, judging = options.reading, options.judging
    if None not in (reading.sheet, judging.test_sheet) and name_key(reading.sheet) != name_key(judging.test_sheet):
        return True
    if reading.range is None or judging.test_range is None:
        return False
    tuning, judged = parse_range(reading.range), _test_range(judging.test_range)
    spans = ((tuning.rows, judged.rows), (tuning.columns, judged.columns))
    return any(first.stop <= second.start or second.stop <= first.start for first, second in spans)
