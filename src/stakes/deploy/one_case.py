"""Deciding one case as it arrives, in plain Python for speed."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from stakes.backends.scalar import Program
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.constraints import NO_CONSTRAINTS
from stakes.core.errors import StakesError
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import ISO_DAY, name_key
from stakes.core.policy import PolicySpec
from stakes.core.truth import Reading, label_number, read_label
from stakes.deploy.inputs import decision_term
from stakes.io.cases.checks import policy_checks
from stakes.io.cases.layout import NO_SCORE, UNREADABLE


def _as_written(number: np.floating[Any]) -> float:
    """Return a 32-bit number as the double that its decimal text gives, as `io.widths` does for a column."""
    return float(str(number))


_PLAIN_NUMBERS: dict[type, Callable[[Any], float]] = {
    **dict.fromkeys((float, int, np.float64, np.int64, np.int32), float),
    np.float32: _as_written,
}


_PLAIN_LABELS = (str, int, bool, float, np.str_, np.int64, np.int32, np.bool_)
_PLAIN_DAYS: dict[type, Callable[[Any], date]] = {date: lambda day: day, datetime: datetime.date}
_LABELS_REMEMBERED = 10_000


def _number(value: Any) -> float:
    """Return a plain number as a float. Raise for any other type, and for one that is not finite or too large."""
    if abs(number := _PLAIN_NUMBERS[type(value)](value)) <= limits.MAGNITUDE:
        return number
    raise ValueError(number)


def _number_or_gap(value: Any) -> float:
    """Return a number or a boolean as a float, and None or NaN as NaN. Raise for text, infinity and the like."""
    return math.nan if value is None or value != value else float(value) if type(value) is bool else _number(value)


def _day(value: Any) -> float:
    """Return the ordinal of a date, a timestamp or an ISO day. Raise for anything else."""
    is_iso = type(value) is str and ISO_DAY.fullmatch(value)
    return float((date.fromisoformat(value) if is_iso else _PLAIN_DAYS[type(value)](value)).toordinal())


def _through(labels: LabelMap, number_of: Callable[[str], float]) -> Callable[[Any], float]:
    """Return a function that reads one value of a mapped column. It raises where `number_of` its text is NaN."""

    @lru_cache(_LABELS_REMEMBERED, typed=True)
    def read(value: Any) -> float:
        """Return the number for a plain label that the map knows."""
        if type(value) not in _PLAIN_LABELS or math.isnan(number := number_of(str(value))):
            raise ValueError(labels.column)
        return number

    return read


def _reader_of(reading: Reading, spec: PolicySpec) -> Callable[[Any], float]:
    """Return a function that encodes one value of a column as a float, in the way that `reading` asks.

    A label becomes its hash, a date its ordinal, and a number stays a number. The function raises for any unusual
    value, which is then left to the slower code that reads whole frames.
    """
    recorded = spec.recorded.get(reading.column)
    if reading.kind == "segment" and (labels := map_of(reading.column, spec.maps)):
        return _through(labels, lambda text: math.nan if (read := labels.read(text)) is None else label_number(read))

    @lru_cache(_LABELS_REMEMBERED, typed=True)
    def label(value: Any) -> float:
        """Return the numeric hash of a label, or NaN if it is unusable. Raise if it is not of a plain type."""
        if value is not None and type(value) not in _PLAIN_LABELS:
            raise TypeError(value)
        text = "" if value is None else str(value)
        return read_label(text, reading.kind, reading.texts, recorded)

    def no_day(value: Any) -> float:
        """Return NaN for a number, to say that it is not a date. Raise for any other value."""
        return _number(value) * math.nan

    readers: dict[str, Callable[[Any], float]] = {"label": label, "segment": label, "day": _day, "written day": no_day}
    return readers.get(reading.kind, _number_or_gap)


def _awaited(read: Callable[[Any], float]) -> Callable[[Any], float]:
    """Return a function that reads a priced score as `read` does, but lets it be anything while it is not needed."""

    def number(value: Any) -> float:
        """Return the score, NO_SCORE for a gap, or UNREADABLE for a value that needs the slower, full reader."""
        try:
            return NO_SCORE if value is None or value != value else read(value)
        except (LookupError, ArithmeticError, ValueError, TypeError):
            return UNREADABLE

    return number


def _has_other_spelling(case: Mapping[str, Any], columns: Iterable[str]) -> bool:
    """Return whether the case lacks one of these columns by its own name, but has it under a like one."""
    absent = {name_key(name) for name in columns if name not in case}
    return bool(absent) and any(name_key(name) in absent for name in case)


class OneCase:
    """A policy compiled to decide single cases.

    A case of plain values that passes every check is decided here. Any other goes the way of a whole frame, which reads
    numbers from text, finds a column under another spelling, and words the errors.
    """

    def __init__(self, spec: PolicySpec) -> None:
        """Compile the rule and its checks. Raise if the policy must see a whole batch to decide."""
        decider = spec.decider
        for limit in spec.batch_limits.limits:
            if decider.is_bound_by(limit):
                raise StakesError(
                    f"This policy cannot decide a case alone: it may {limit.subject} only so many, "
                    "so it must see the whole batch to choose among them. Use decide or apply, or make the policy with "
                    f"{Arg.REALTIME}."
                )
        self._spec, self._actions = replace(spec, constraints=NO_CONSTRAINTS), spec.decisions
        numbers = [*decider.columns, *(name for name in spec.knock_out_scores if name not in decider.columns)]
        plain = {x: _through(labels, labels.number) if (labels := map_of(x, spec.maps)) else _number for x in numbers}
        self._readers = [(name, _awaited(read) if name in spec.awaited else read) for name, read in plain.items()]
        self._awaited = dict.fromkeys(spec.awaited)
        self._readers += [(x.column, _reader_of(x, spec)) for x in decider.readings]
        checks = [check.holds for check in policy_checks(self._spec)]
        is_sound = terms.fold("and", checks) if checks else terms.number(1)
        inputs = [*numbers, *(reading.term.value for reading in decider.readings)]
        self._program = Program(inputs, [is_sound, decision_term(spec)])

    def decide(self, case: Mapping[str, Any]) -> str:
        """Return the name of the action for a case, given its values by column."""
        try:
            values = {**self._awaited, **case} if self._awaited else case
            is_sound, action = self._program.run([read(values[name]) for name, read in self._readers])
            if action >= len(self._actions) - len(self._awaited):
                # The score may be there under another spelling, which only the slower, full reader finds.
                is_sound = is_sound and not _has_other_spelling(case, self._awaited)
        except (LookupError, ArithmeticError, ValueError, TypeError):
            is_sound = False
        return self._actions[action if is_sound else self._as_a_frame(case)]

    def _as_a_frame(self, case: Mapping[str, Any]) -> int:
        """Decide the case as a frame of one row, and return the position of its action."""
        from stakes.deploy.deciding import Deciding  # Only now, as Polars is slow to import.

        if not hasattr(case, "items"):
            raise StakesError(f"decide_one takes a mapping from column to value, not a {type(case).__name__}.")
        given = set(map(name_key, case))
        gaps = {name: [None] for name in self._spec.excused_scores if name_key(name) not in given}
        deciding = Deciding(self._spec, {name: [value] for name, value in case.items()} | gaps)
        [action] = deciding.run(lambda decided: [int(action) for each in decided for action in each.actions])
        return action
