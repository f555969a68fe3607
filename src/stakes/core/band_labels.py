"""This module reads labels that name ranges of a score, such as `600-649`, `<600` and `(0.1, 0.2]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import LabelMap
from stakes.core.labels import name_key
from stakes.core.numbers import plain

_ENDLESS = Decimal("Infinity")
_NUMBER = r"[-+]?(?:[0-9]{1,20}(?:[.,][0-9]{1,40})?|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,2})? ?%?"
_END = rf"{_NUMBER}|[-+]?inf(?:inity)?|low|high"
# Each form, with whether it includes its low end and its high end. None leaves that to its brackets, or its neighbours.
_FORMS: dict[str, tuple[bool | None, bool | None]] = {
    rf"(?P<opens>[\[(]) ?(?P<low>{_END}) ?[,;] ?(?P<high>{_END}) ?(?P<closes>[\])])": (None, None),
    rf"(?P<low>{_END}) ?(?:- ?<|to ?<|to under) ?(?P<high>{_END})": (True, False),
    rf"> ?(?P<low>{_END}) ?(?:-|to) ?(?P<high>{_END})": (False, True),
    rf"(?P<low>{_END}) ?(?:-|to) ?(?P<high>{_END})": (None, None),
    rf"(?:<|under|below|less than) ?(?P<high>{_NUMBER})": (True, False),
    rf"(?:<=|≤|up to) ?(?P<high>{_NUMBER})": (True, True),
    rf"(?P<high>{_NUMBER}) (?:or|and) (?:less|under|below|lower)": (True, True),
    rf"(?:>|over|above|more than) ?(?P<low>{_NUMBER})": (False, True),
    rf"(?:>=|≥) ?(?P<low>{_NUMBER})": (True, True),
    rf"(?P<low>{_NUMBER}) ?(?:\+|(?:or|and) (?:more|over|above|higher|up))": (True, True),
    rf"(?=(?P<low>{_NUMBER})$)(?P<high>{_NUMBER})": (True, True),
}
# An edge that a band does not include is moved inside it by this share of the labels' last digit.
_JUST_INSIDE = Decimal("1e-6")
_DIGITS_OF_A_DOUBLE = 13


@dataclass(frozen=True)
class _Range:
    """This is the scores that a label names. Whether it includes an end is None if the label does not say."""

    label: str
    low: Decimal
    high: Decimal
    has_low: bool | None
    has_high: bool | None


@dataclass(frozen=True)
class BandLabels:
    """These are the ranges that a column's labels name, from the lowest scores to the highest."""

    column: str
    ranges: Sequence[_Range]

    @classmethod
    def of(cls, column: str, labels: Sequence[str]) -> "BandLabels | None":
        """Read those of a column's labels that name ranges. Return None if under two do, and raise if two overlap."""
        ranges = sorted(filter(None, map(_range_of, labels)), key=lambda each: (each.low, each.high))
        if sum(each.low < each.high for each in ranges) < 2:
            return None
        for below, above in pairwise(ranges):
            if below.high > above.low or (below.high == above.low and below.has_high and above.has_low):
                raise StakesError(
                    f"The bands {quoted(below.label)} and {quoted(above.label)} of {quoted(column)} overlap. If one is "
                    f"a subtotal, or the rows are cumulative, keep just the separate bands with {Arg.WHERE}. "
                    "All rows, such as those for training and for testing, must use the same bands."
                )
        return cls(column, _with_shared_edges_settled(ranges))

    @property
    def fit_raw_scores(self) -> bool:
        """Whether the labels tell which band any raw score is in.

        They do not if they leave open who has a shared edge, or if they are percentages, which a score may not be.
        """
        is_open = any(below.high == above.low and below.has_high is None for below, above in pairwise(self.ranges))
        return not is_open and not any("%" in each.label for each in self.ranges)

    def as_map(self, *, lower_is_positive: bool) -> LabelMap:
        """Return the map from each label to the first score in its band, coming from the less positive side."""
        ends = [end for each in self.ranges for end in (each.low, each.high) if end.is_finite()]
        step = _JUST_INSIDE.scaleb(min(int(end.as_tuple().exponent) for end in ends))
        # A label such as 0.009000000000000001 would make the step too small to move a double.
        step = max(step, Decimal(1).scaleb(max(map(abs, ends)).adjusted() - _DIGITS_OF_A_DOUBLE))
        # No cut falls at the far end of an open band, so any value beyond its neighbour's will do.
        width = (max(ends) - min(ends)) / len(self.ranges) // step * step or Decimal(1)

        def edge(band: _Range) -> Decimal:
            """Return the score from which a cut takes this band."""
            if lower_is_positive:
                return band.low + width if band.high == _ENDLESS else band.high - step * (band.has_high is False)
            return band.high - width if band.low == -_ENDLESS else band.low + step * (band.has_low is False)

        pairs = tuple((each.label, plain(float(edge(each)))) for each in self.ranges)
        return LabelMap(
            self.column, pairs, edges="high" if lower_is_positive else "low", takes_raw_scores=self.fit_raw_scores
        )

    def require_edge(self, threshold: float, *, lower_is_positive: bool) -> None:
        """Raise if a stated threshold would flag only some of a band, whose cases cannot be told apart."""
        cut = Decimal(repr(threshold))
        for band in (each for each in self.ranges if each.low < each.high):
            # A score at the threshold is flagged, so a cut at the end where flagging enters a band takes part of it.
            end, has_end = (band.low, band.has_low) if lower_is_positive else (band.high, band.has_high)
            has_shared_end = sum(end in (each.low, each.high) for each in self.ranges) > 1
            if not (
                band.low < cut < band.high or (cut == end and (has_end or (has_end is None and not has_shared_end)))
            ):
                continue
            raise StakesError(
                f"The threshold {plain(threshold)} is inside the band {quoted(band.label)} of {quoted(self.column)}, "
                "and it is not known how that band's cases lie. Scores at or "
                f"{'below' if lower_is_positive else 'above'} "
                f"a threshold are flagged, so give the {'highest' if lower_is_positive else 'lowest'} score of a band."
            )


def _range_of(label: str) -> _Range | None:
    """Return the range that a label names, or None if it names none."""
    text = re.sub("[\u2010-\u2015\u2212]", "-", name_key(label))
    for form, (has_low, has_high) in _FORMS.items():
        if match := re.fullmatch(form, text):
            parts = match.groupdict()
            if "opens" in parts:
                has_low, has_high = parts["opens"] == "[", parts["closes"] == "]"
            low, high = _end(parts.get("low", "low")), _end(parts.get("high", "high"))
            return _Range(label, low, high, has_low, has_high) if low <= high else _Range(label, high, low, None, None)
    return None


def _end(text: str) -> Decimal:
    """Return one end of a range as a number. A comma before three digits parts thousands, unless it follows a zero."""
    text = {"low": "-inf", "high": "inf"}.get(text, text.removesuffix("%").strip())
    return Decimal(text.replace(",", "" if re.fullmatch(r"[-+]?[1-9][0-9]*,[0-9]{3}", text) else "."))


def _with_shared_edges_settled(ranges: Sequence[_Range]) -> list[_Range]:
    """Return the ranges with each shared edge given to one side, if the labels that say so agree on the side.

    With `<600`, `600-650` and `650-700`, each band has its low end.
    """
    shared = [at for at, (below, above) in enumerate(pairwise(ranges)) if below.high == above.low]
    goes_up = {ranges[at + 1].has_low for at in shared} | {
        not ranges[at].has_high for at in shared if ranges[at].has_high is not None
    }
    settled = list(ranges)
    if len(sides := goes_up - {None}) == 1:
        [is_up] = sides
        for at in shared:
            settled[at], settled[at + 1] = (
                replace(settled[at], has_high=not is_up),
                replace(settled[at + 1], has_low=is_up),
            )
    return settled


def labelled_edge(cut: float) -> float:
    """Return the edge that a range's label gives, from a cut that is either that edge or just inside it."""
    number = Decimal(repr(cut))
    nearest = float(round(number, -int(number.as_tuple().exponent) - 1))
    digits = number.as_tuple().digits
    is_just_inside = digits[-6:] in ((9,) * 6, (0, 0, 0, 0, 0, 1)) or (digits == (1,) and number.adjusted() <= -6)
    return nearest if is_just_inside else cut
