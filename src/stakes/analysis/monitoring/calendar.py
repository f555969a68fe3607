"""Puts the monitored cases into days, weeks or months, and tells which of those are old enough to have outcomes."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from stakes.analysis.monitoring.watches import LOOKS, Looks
from stakes.backends.table import Array, Key, Query
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.results.monitoring import Every
from stakes.io.cases.layout import DAY, Cases
from stakes.io.reading.values.dates import spell

# A last date that follows the one before by more than this is likelier a slip, or a code such as 9999-12-31.
_LONGEST_GAP_IN_DAYS = 366


@dataclass(frozen=True)
class Calendar:
    """These are the periods that have cases, in order of time. `key` is each case's position among them.

    The first `mature` of them ended long enough before `as_of` for their outcomes to have come. `design_effect` is how
    many times the clustering of cases multiplies a variance.
    """

    every: Every
    labels: Sequence[str]
    key: Key
    as_of: date
    mature: int
    design_effect: float = 1.0

    @classmethod
    def of_one_look(cls, *, is_mature: bool, design_effect: float) -> "Calendar":
        """Return a calendar that has all the cases in one period without a name, which is tested as a month is."""
        return cls("month", [""], Key(terms.number(0), 1), date.max, int(is_mature), design_effect)

    @classmethod
    def of(cls, cases: Cases, every: Every, as_of: date | None, matures: int | None) -> "Calendar":
        """Take a pass to find the days that have cases, and group them.

        `matures` is the number of days that an outcome takes, or None if there are no outcomes.
        """
        days = [date.fromisoformat(label) for label in cases.labels[DAY.value]]
        [tally] = cases.table.tally(Query([Key(DAY, len(days))]))  # Rows of weight zero leave only their labels.
        used = sorted(days[code] for code in tally.keys[0].tolist())
        if not used:
            raise StakesError(f"{cases.sources[0].name} has no rows that count.")
        if as_of is None and matures is not None and len(used) > 1:
            _require_plausible_end(*used[-2:])
        as_of = as_of or used[-1]
        last_days = {spell(day, every): _last_day(day, every) for day in used}
        if len(last_days) > limits.PERIODS:
            raise StakesError(
                f"The cases span {len(last_days):,} {every}s, and the limit is {limits.PERIODS:,}. Give a longer "
                f"period with {Arg.EVERY}, or fewer cases with {Arg.WHERE}."
            )
        positions = {label: position for position, label in enumerate(last_days)}
        key = Key(terms.lookup(DAY, np.array([positions.get(spell(day, every), 0) for day in days])), len(positions))
        mature = 0 if matures is None else sum(as_of.toordinal() - last >= matures for last in last_days.values())
        return cls(every, list(last_days), key, as_of, mature)

    @property
    def looks(self) -> Looks:
        """How a measure is tested, if it is looked at after each of these periods."""
        looks = LOOKS[self.every]
        return looks._replace(z=looks.z * self.design_effect**0.5)

    def between(self, start: int, stop: int) -> Array:
        """Return a mask of the periods from position `start` to before `stop`."""
        positions = np.arange(len(self.labels))
        return np.asarray((positions >= start) & (positions < stop))


def _last_day(day: date, every: Every) -> int:
    """Return the ordinal of the last day of the period that holds this day. A week ends on Sunday."""
    ahead = {"day": 0, "week": 6 - day.weekday(), "month": monthrange(day.year, day.month)[1] - day.day}
    return day.toordinal() + ahead[every]


def _require_plausible_end(before: date, latest: date) -> None:
    """Raise if the latest date lies far past all the others, since every period would then pass for mature."""
    if (latest - before).days > _LONGEST_GAP_IN_DAYS:
        raise StakesError(
            f"The latest date is {latest}, over a year after the one before it, {before}. Say with {Arg.AS_OF} when "
            f"the outcomes were taken, and correct that date or leave it out with {Arg.WHERE}."
        )
