"""This module lists the input fields of the memo's "Try a case" box: one for each column that the saved rule reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stakes.core import conditions
from stakes.core.labels import label_key
from stakes.core.policy import PolicySpec
from stakes.core.rules import SegmentBands
from stakes.core.truth import Reading

_LABEL_KINDS = ("label", "segment")


@dataclass(frozen=True)
class Field:
    """One input of "Try a case": a column that the rule reads as a number, or through `readings`, or both.

    A reading turns a label or a date into a number. `labels` are the column's values that the rule names, and
    `segments` those that have cuts of their own.
    """

    column: str
    is_number: bool
    readings: tuple[Reading, ...]
    labels: tuple[str, ...]
    segments: tuple[str, ...]

    @property
    def inputs(self) -> list[str]:
        """The names of the variables through which the rule's formulas read this field's column.

        They are the column's own name if it is used as a number, and one for each way that it is converted to a number,
        as from a label or a date.
        """
        return [*([self.column] if self.is_number else []), *(reading.term.value for reading in self.readings)]

    @property
    def kinds(self) -> list[str]:
        """For each variable in `inputs`, how the script converts the typed text, such as "label" or "segment".

        A "needed number" is a plain number that may not be left empty.
        """
        return [*(["needed number"] if self.is_number else []), *(reading.kind for reading in self.readings)]

    @property
    def is_menu(self) -> bool:
        """Whether the field is a drop-down menu, which it is if the rule only compares the column with labels."""
        return all(kind in _LABEL_KINDS for kind in self.kinds)

    @property
    def other_label(self) -> str:
        """The text that the menu enters for any value that the rule does not name."""
        keys, label = set(map(label_key, self.labels)), "another value"
        while label in keys:
            label += "?"
        return label


def fields_of(spec: PolicySpec) -> list[Field]:
    """Return an input field of the "Try a case" form for each column that the saved policy reads, the numeric ones
    first.
    """
    readings, numbers = spec.decider.readings, spec.numeric_columns
    fields = []
    for column in dict.fromkeys([*numbers, *(reading.column for reading in readings)]):
        own = tuple(reading for reading in readings if reading.column == column)
        segments = tuple(_segments(spec)) if any(reading.kind == "segment" for reading in own) else ()
        labels: dict[str, str] = {}
        for label in (*segments, *_compared_with(spec, column)):
            labels.setdefault(label_key(label), label)
        fields.append(Field(column, column in numbers, own, tuple(labels.values()), segments))
    return fields


def _segments(spec: PolicySpec) -> Sequence[str]:
    """Return the labels of the segments for which the rule has separate thresholds, or a separate correction of the
    odds.
    """
    rule, pricing = spec.decider.rule, spec.decider.pricing
    own = rule.cuts[0].labels if isinstance(rule, SegmentBands) else ()
    odds = pricing.probabilities.segment_odds if pricing else None
    return list(dict.fromkeys([*own, *(odds.labels if odds else ())]))


def _compared_with(spec: PolicySpec, column: str) -> Iterator[str]:
    """Yield the strings that the policy's knock-out conditions compare `column` with, such as "north" in region =
    'north'.
    """
    for knock_out in spec.decider.knock_outs:
        for comparison in conditions.comparisons(knock_out.truth.condition):
            if comparison.columns == (column,) and isinstance(comparison.right, str):
                yield comparison.right
