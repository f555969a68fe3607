"""`--map` reads the labels of a column as other labels, or as numbers."""

import math
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import MISSING, column_key, label_key
from stakes.core.numbers import exact

EVERY_OTHER = "*"
_MOST_WIDTHS_AWAY = 3
_EXAMPLE = "'grade: low=1, medium=2, high=3'"
_QUOTED = r"""\s*(?:"[^"]*"|'[^']*')\s*"""
_COLUMN = re.compile(rf"({_QUOTED}|[^:]+):")
# An unquoted label may hold an equals sign, as ">=700" does.
_PAIR = re.compile(rf"({_QUOTED}|[^,]*)=({_QUOTED}|[^,=]*)(?:,|\Z)")
_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")


class Steps(NamedTuple):
    """A number from `cuts[i - 1]` to under `cuts[i]` is read as `values[i]`."""

    cuts: tuple[float, ...]
    values: tuple[float, ...]


@dataclass(frozen=True)
class LabelMap:
    """A map says what each label of one column is read as. Case and spacing do not count in a label.

    Attributes:
        column: The name of the column.
        pairs: Each label, with what it is read as.
        otherwise: What every other label is read as. If it is None, any other is an error.
        edges: Set if the labels name ranges of a score. Each is then read as its "low" or its "high" edge.
        takes_raw_scores: Whether a number is read too, as the edge of the range that it lies in.
    """

    column: str
    pairs: tuple[tuple[str, str], ...]
    otherwise: str | None = None
    edges: Literal["low", "high"] | None = None
    takes_raw_scores: bool = False

    def __post_init__(self) -> None:
        """Raise if there are too many labels, if one is given twice, or if one is read as nothing."""
        limits.check_limit(len(self.pairs), limits.MAPPED_LABELS, "labels in a map")
        keys = [label_key(label) for label, _ in self.pairs]
        if len(set(keys)) < len(keys):
            twice = next(label for label, _ in self.pairs if keys.count(label_key(label)) > 1)
            raise StakesError(f"{Arg.MAP} gives the label {quoted(twice)} of {quoted(self.column)} twice.")
        if any(value.strip().lower() in MISSING for value in self.values):
            raise StakesError(
                f"{Arg.MAP} cannot read a label of {quoted(self.column)} as a missing value. Leave such rows out with "
                f"{Arg.WHERE}."
            )

    @cached_property
    def _by_key(self) -> dict[str, str]:
        """What each label is read as, by its key."""
        return {label_key(label): value for label, value in self.pairs}

    @property
    def values(self) -> list[str]:
        """All that a label can be read as, without repeats."""
        others = [] if self.otherwise is None else [self.otherwise]
        return list(dict.fromkeys([*(value for _, value in self.pairs), *others]))

    def names(self, label: object) -> bool:
        """Return whether the map lists this label."""
        return label_key(label) in self._by_key

    def is_gap(self, text: str) -> bool:
        """Return whether a cell is a missing value. `*` does not cover one, but the map may list it."""
        return text.strip().lower() in MISSING and not self.names(text)

    def read(self, text: str) -> str | None:
        """Return what a cell is read as, or None if it is missing or the map lacks its label."""
        return None if self.is_gap(text) else self._by_key.get(label_key(text), self.otherwise)

    @cached_property
    def numbers(self) -> dict[str, float]:
        """Each of the `values` as a number. Raise if one is none."""
        where = f"{quoted(self.column)} is read as a number, so each value of its {Arg.MAP}"
        return {value: float(exact(value, where)) for value in self.values}

    def number(self, text: str) -> float:
        """Return the number that a cell is read as, or NaN if it is missing or unknown."""
        if (value := self.read(text)) is not None:
            return self.numbers[value]
        if (steps := self.steps) and _PLAIN_NUMBER.fullmatch(text.strip()):
            return steps.values[bisect_right(steps.cuts, float(text))]
        return math.nan

    @cached_property
    def steps(self) -> Steps | None:
        """What a raw score is read as, or None if the map takes none.

        One that lies very far from the ranges is on another scale, or is a code, and is read as NaN.
        """
        if not self.takes_raw_scores:
            return None
        edges = sorted(self.numbers.values())
        margin = _MOST_WIDTHS_AWAY * (edges[-1] - edges[0])
        cuts = edges[1:] if self.edges == "low" else [math.nextafter(edge, math.inf) for edge in edges[:-1]]
        return Steps((edges[0] - margin, *cuts, edges[-1] + margin), (math.nan, *edges, math.nan))

    def _others(self, seen: Iterable[str]) -> list[str]:
        """Return those of the labels `seen` that are read through the `*`, each in one spelling."""
        texts = (text.strip() for text in sorted(seen) if self.otherwise is not None and not self.names(text))
        return list({label_key(text): text for text in texts if not self.is_gap(text)}.values())

    def notes_on_others(self, seen: Iterable[str]) -> list[str]:
        """Return a note on which of the labels `seen` the `*` covers, since a slip in the map sends a label there."""
        others = self._others(seen)
        return [f"In {quoted(self.column)}, * read {listing(others)} as {self.otherwise}."] if others else []

    def refuse_slips(self, seen: Collection[str], subject: str) -> None:
        """Raise if one of the map's labels was never `seen`, while its `*` covered a label that is much like it."""
        from difflib import get_close_matches

        keys, others = set(map(label_key, seen)), {label_key(text): text for text in self._others(seen)}
        for label in (label for label, _ in self.pairs if label_key(label) not in keys):
            if alike := get_close_matches(label_key(label), others, 1):
                raise StakesError(
                    f"{subject} never holds {quoted(label)}, which its {Arg.MAP} lists, but does hold "
                    f"{quoted(others[alike[0]])}, which * would read as {self.otherwise}. Correct the label or, if "
                    "that is meant, list both."
                )

    def lacking(self, subject: str, cell: str) -> StakesError:
        """Return the error for a label that the map lacks. `subject` names the column, and `cell` quotes the label."""
        known = listing([label for label, _ in self.pairs], 12)
        if self.edges:
            why_no_scores = " Those labels do not settle which band a raw score is in, so give each case its label."
            return StakesError(
                f"{subject} has {cell}, which is not one of the bands {known}"
                f"{', nor a score on their scale.' if self.steps else '.' + why_no_scores} If such cases have no "
                f"score, decide them with {Arg.FORCE} when the rule is made, or leave them out with {Arg.WHERE}."
            )
        return StakesError(
            f"{subject} has {cell}, which its map lacks. The map has {known}. Give {Arg.MAP} with that label too, or "
            "with *=VALUE for every other."
        )

    def __str__(self) -> str:
        """Return the map as the option takes it."""
        others = [] if self.otherwise is None else [f"{EVERY_OTHER}={_written(self.otherwise)}"]
        pairs = [f"{_written(label)}={_written(value)}" for label, value in self.pairs]
        return f"{_written(self.column)}: {', '.join([*pairs, *others])}"


def map_of(column: str, maps: Iterable[LabelMap]) -> LabelMap | None:
    """Return the first of the maps that is of this column, or None."""
    return next((each for each in maps if column_key(each.column) == column_key(column)), None)


def merged(stated: Iterable[LabelMap], saved: Iterable[LabelMap]) -> tuple[LabelMap, ...]:
    """Return the `stated` maps, and then those of saved policies for the other columns."""
    maps = list(stated)
    for each in saved:
        maps += [] if map_of(each.column, maps) else [each]
    return tuple(maps)


def parse_maps(given: object) -> tuple[LabelMap, ...]:
    """Parse the option: a text such as `grade: low=1, high=2`, a mapping by column and label, or several of those."""
    items = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    maps = [each for item in items for each in _maps_in(item)]
    for position, each in enumerate(maps):
        if map_of(each.column, maps[:position]):
            raise StakesError(f"{Arg.MAP} is given twice for {quoted(each.column)}. Put all its labels in one.")
    return tuple(maps)


def _maps_in(item: object) -> list[LabelMap]:
    """Return the maps in one value of the option."""
    if isinstance(item, LabelMap):
        return [item]
    if not isinstance(item, Mapping):
        return [_parse(str(item))]
    return [_from_mapping(str(column), labels) for column, labels in item.items()]


def _from_mapping(column: str, labels: object) -> LabelMap:
    """Return a column's map from a mapping by label, or from a text such as `low=1, high=2`."""
    if isinstance(labels, str):
        return _parse(f"{_written(column)}: {labels}")
    if not (isinstance(labels, Mapping) and labels):
        raise StakesError(f"{Arg.MAP} takes the labels of each column, as in {{'grade': {{'low': 1, 'high': 2}}}}.")
    values = {label: "" if value is None else str(value) for label, value in labels.items()}
    otherwise = values.pop(EVERY_OTHER, None)
    return LabelMap(column, tuple(("" if x is None else str(x), value) for x, value in values.items()), otherwise)


def _parse(text: str) -> LabelMap:
    """Parse one column's map. A name or label that holds a comma or a colon goes in quotes."""
    malformed = StakesError(
        f"{Arg.MAP} takes a column and its labels, as in {_EXAMPLE}, not {quoted(text)}. Put a label that holds a "
        "comma in quotes."
    )
    if not (column := _COLUMN.match(text)):
        raise malformed
    pairs, others, position = [], [], column.end()
    while text[position:].strip():
        if not (pair := _PAIR.match(text, position)):
            raise malformed
        if pair[1].strip() == EVERY_OTHER:
            others.append(_unquoted(pair[2]))
        else:
            pairs.append((_unquoted(pair[1]), _unquoted(pair[2])))
        position = pair.end()
    if not pairs or len(others) > 1:
        raise malformed
    return LabelMap(_unquoted(column[1]), tuple(pairs), next(iter(others), None))


def _unquoted(text: str) -> str:
    """Return a name or label without the spaces and any quotes around it."""
    return text.strip()[1:-1] if re.fullmatch(_QUOTED, text) else text.strip()


def _written(text: str) -> str:
    """Return a name or label as the option takes it, in quotes if it needs them."""
    if text and text != EVERY_OTHER and not re.search("[,:=]", text):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
