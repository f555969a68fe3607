"""This module accounts for the rows that are dropped because a score that a saved rule needed could not be had."""

from collections.abc import Sequence

from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import percent
from stakes.core.terms import Term
from stakes.core.words import series
from stakes.io.cases.layout import MOST_TO_DROP, Check


def is_unbought(checks: Sequence[Check]) -> Term | None:
    """Return the per-case test that a row fails one of the checks for want of a priced score, or None if none can."""
    failures = [terms.where(check.holds, 0, 1) > 0 for check in checks if check.lacks]
    return terms.fold("or", failures) if failures else None


def note_on_unbought_rows(source: str, checks: Sequence[Check], lacking: float, cases: float) -> list[str]:
    """Return a note that `lacking` of a source's `cases` failed these checks and are left out, if any did.

    Both numbers allow for weights. Raise if the rest are too few to stand for them all.
    """
    if not lacking:
        return []
    columns = series(dict.fromkeys(quoted(check.lacks) for check in checks if check.lacks), "or")
    finding = f"{columns} could not be had for {percent(lacking / cases)} of the cases that {source} stands for"
    if lacking > MOST_TO_DROP * cases:
        raise StakesError(
            f"{finding}, although the saved rule needed it. The rest are no fair sample, so {Arg.DROP_MISSING} leaves "
            f"out no more than {MOST_TO_DROP:.0%}. Fill it in, or keep to the days on which it came, with {Arg.WHERE}."
        )
    return [
        f"{finding}, although the saved rule needed it. They are left out. Those are among the doubtful cases, so the "
        "figures may flatter the rule, most of all where many fall in one period."
    ]
