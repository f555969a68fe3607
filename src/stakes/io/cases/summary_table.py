"""A summary table has a row for each band, with its cases and its positives. This turns it into rows of one outcome."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.core.numbers import figure, percent
from stakes.core.results import Caveat
from stakes.io.reading.batches import Batch

_CUMULATIVE = re.compile(r"(?<![a-z])(?:cum(?![b-z]{3})|cumul|cumsum|kumul|running)")
_IN_PERCENT = re.compile(r"%|percent|pct")
# So many rows of evenly rising counts are no coincidence.
_FEWEST_EVEN_STEPS = 5
_MOST_DECIMALS = 12
_SLACK = 1e-9


class Positives(NamedTuple):
    """These are the `counts` of positives in each row.

    If they come from rounded rates, `design_effect` is how many times the rounding multiplies their variance, and
    `caveats` say so.
    """

    counts: Array
    design_effect: float = 1.0
    caveats: tuple[Caveat, ...] = ()


@dataclass(frozen=True)
class Events:
    """The `column` says how many of a row's `frequency` cases are positive or, if `is_rate`, what share.

    `outcomes` are the labels of the negative and the positive outcome. With `is_trusted`, the user vouches that the
    rows are separate bands.
    """

    column: str
    is_rate: bool
    frequency: str
    outcomes: tuple[str, str]
    is_trusted: bool = False

    @property
    def option(self) -> Arg:
        """The option that named the column."""
        return Arg.EVENT_RATE if self.is_rate else Arg.EVENTS

    def require_separate_rows(self, cases: Array | None = None) -> None:
        """Raise if a column is named as a running total is, or if the rows' `cases` rise as one does."""
        for name in () if self.is_trusted else (self.column, self.frequency):
            if _CUMULATIVE.search(name_key(name)):
                raise self._cumulative(name, "By its name")
        if cases is not None and not self.is_trusted and len(cases) >= _FEWEST_EVEN_STEPS:
            steps = np.diff(np.sort(cases), prepend=0)
            is_in_order = (np.diff(cases) > 0).all() or (np.diff(cases) < 0).all()
            if is_in_order and np.ptp(steps) <= max(1, 0.05 * steps.mean()) < steps.mean():
                raise self._cumulative(self.frequency, "By its even steps")

    def _refuse_running_totals(self, cases: Array, positives: Array) -> None:
        """Raise if both counts rise in every row, and the cases' rise slows at the end, as running totals do.

        Bands of equal width on a skewed score also rise together, but fastest at the end.
        """
        for order in (slice(None), slice(None, None, -1)) if len(cases) >= _FEWEST_EVEN_STEPS else ():
            steps, gains = np.diff(cases[order], prepend=0), np.diff(positives[order], prepend=0)
            if (steps > 0).all() and ((gains >= 0) & (gains <= steps)).all() and steps[-1] < steps.max():
                raise self._cumulative(self.frequency, "By its rise in every row, and that of the positives")

    def _cumulative(self, name: str, sign: str) -> StakesError:
        """Return the error for a cumulative column. `sign` opens the sentence with how that shows."""
        return StakesError(
            f"{sign}, {quoted(name)} is cumulative, so it would count a band's cases again in every later row. Name "
            "columns that have each band's own figures: a row's count less that of the row before. If it is not "
            f"cumulative, say so with {Arg.TRUST.given(quoted(name))}."
        )

    def positives(self, values: Array, cases: Array, batch: Batch, source: str, *, has_signs: bool) -> Positives:
        """Return each row's number of positives, from the column's `values`. Raise for one that no row could have.

        `has_signs` says that the cells were written with percent signs.
        """
        self.require_separate_rows(cases)
        subject = f"{quoted(self.column)} ({self.option})"
        if self.is_rate:
            rates = self._as_shares(values, f"{source}: {subject}", has_signs=has_signs)
            is_wrong, fault = (rates < 0) | (rates > 1), "is no share from 0 to 100%."
        else:
            is_wrong = (values < 0) | (values > cases) | (values != values.round())
            fault = (
                f"is no whole number from 0 to the row's {quoted(self.frequency)}. For a share, use {Arg.EVENT_RATE}."
            )
        if is_wrong.any():
            raise StakesError(f"{source}, {batch.locate(int(is_wrong.argmax()))}: {subject} {fault}")
        found = self._from_rates(rates, cases) if self.is_rate else Positives(values)
        if not self.is_trusted:
            self._refuse_running_totals(cases, found.counts)
        if not self.is_trusted and (row := _row_of_totals(cases, found.counts)) is not None:
            raise StakesError(
                f"{source}, {batch.locate(row)} has as many cases and positives as all the other rows together, so it "
                f"seems to hold totals. Call it Total, or leave it out with {Arg.WHERE}. If it is a band, say so with "
                f"{Arg.TRUST.given(quoted(self.frequency))}."
            )
        return found

    def _as_shares(self, values: Array, subject: str, *, has_signs: bool) -> Array:
        """Return the rates as shares. Bare numbers are percentages only under a heading that says so."""
        is_headed, has_large = bool(_IN_PERCENT.search(name_key(self.column))), bool(values.max() > 1)
        if has_signs or not (is_headed or has_large):
            return values
        if is_headed and has_large:
            return values / 100
        if is_headed:
            raise StakesError(
                f"{subject} has no number above 1, so it may hold shares or percentages. If 0.05 means 5%, read it "
                f"under a plain name with {Arg.RENAME}. Otherwise write its cells with percent signs."
            )
        raise StakesError(
            f"{subject} has numbers above 1. If they are percentages, read it under a name that says so, with "
            f"{Arg.RENAME.given(quoted(f'{self.column}={self.column} %'))}. If they are counts, use {Arg.EVENTS}."
        )

    def _from_rates(self, rates: Array, cases: Array) -> Positives:
        """Return the whole counts that are nearest to the rates, and how far the rates' rounding leaves them open."""
        exact = (n for n in range(2, _MOST_DECIMALS) if np.allclose(rates.round(n), rates, rtol=0, atol=1e-14))
        last_digit = 10.0 ** -next(exact, _MOST_DECIMALS)
        counts, room = np.round(rates * cases), cases * last_digit / 2
        least = np.ceil(rates * cases - room - _SLACK).clip(0)
        most = np.minimum(np.floor(rates * cases + room + _SLACK), cases)
        if (least == most).all():
            return Positives(counts)
        misfits, off = least > most, np.maximum(np.maximum(most - counts, counts - least), 0)
        if misfits.any():
            at = int(misfits.argmax())
            message = (
                f"No whole number of positives among {figure(cases[at])} cases gives the rate "
                f"{figure(100 * rates[at], 8)}% "
                f"in {quoted(self.column)}. The nearest whole numbers were taken, so the figures are rough. If "
                f"{quoted(self.frequency)} is rounded or scaled, every interval is wrong: give the real counts."
            )
            return Positives(counts, caveats=(Caveat("rates-fit-no-count", message),))
        # A count that is spread evenly over k whole numbers has the variance (k^2 - 1) / 12.
        of_chance = max(float(counts @ (1 - counts / np.maximum(cases, 1))), 1.0)
        effect = 1 + float(((most - least + 1) ** 2 - 1).sum()) / 12 / of_chance
        message = (
            f"If the rates in {quoted(self.column)} are rounded to {figure(100 * last_digit, 8)}%, the "
            f"{figure(counts.sum())} "
            f"positives could be off by up to {figure(off.sum())} ({percent(off.sum() / max(counts.sum(), 1))}). The "
            f"costs are no more exact than that, and their intervals allow for it. Counts, with {Arg.EVENTS}, would "
            "settle it."
        )
        return Positives(counts, effect, (Caveat("rounded-rates", message),))


def _row_of_totals(cases: Array, positives: Array) -> int | None:
    """Return the index of a row that is the sum of at least three others, as far as rounded rates can show, or None."""
    at = int(cases.argmax())
    has_half = 2 * cases[at] == cases.sum() and abs(2 * positives[at] - positives.sum()) <= 0.05 * positives.sum()
    return at if has_half and len(cases) > 3 else None
