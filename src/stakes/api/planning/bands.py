"""This module finds which scores are known only by their bands, and what those bands are called."""

from collections.abc import Iterator, Mapping, Sequence

from stakes.api.planning.plan import Plan
from stakes.backends.table import Key, Query
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.band_labels import BandLabels
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import name_key
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import plain
from stakes.core.words import series
from stakes.io.cases.layout import NO_SCORE, Cases
from stakes.io.reading.notation import marks_that_fit

_GRADES_SHOWN, _BANDS_LISTED = 5, 20


def map_of_ranges(plan: Plan, column: str, labels: Sequence[str]) -> LabelMap | None:
    """Return the map that reads a score's `labels` as the ranges that they name, or None if they name none.

    Raise if a stated threshold lies inside one.
    """
    if (ranges := BandLabels.of(column, labels)) is None:
        return None
    is_downward = name_key(column) in map(name_key, plan.options.contenders.lower_is_positive)
    for threshold in plan.thresholds:
        ranges.require_edge(threshold, lower_is_positive=is_downward)
    return ranges.as_map(lower_is_positive=is_downward)


def advice_on_grades(labels_by_column: Mapping[str, Sequence[str]]) -> str:
    """Return the advice to end an error with, if one of these columns of scores holds mostly words. Otherwise ""."""
    for column, labels in labels_by_column.items():
        words = [label for label in labels if label and not marks_that_fit(label)]
        if 2 * len(words) > len(labels):
            pairs = ", ".join(f"{label}=NUMBER" for label in sorted(words)[:_GRADES_SHOWN])
            example = f"{column}: {pairs}{', ...' if len(words) > _GRADES_SHOWN else ''}"
            return f" To use grades as a score, give each a number, as in {Arg.MAP.given(quoted(example, 200))}."
    return ""


def score_bands(plan: Plan, cases: Cases) -> Iterator[NamedBands]:
    """Yield the bands of each score that is read through a map, or from a summary table, and of each saved policy's."""
    saved = [spec.bands for spec in plan.saved.specs if spec.bands]
    trusted = set(map(name_key, plan.options.checks.trust))
    for column in dict.fromkeys(plan.options.contenders.single_scores):
        if (labels := map_of(column, cases.maps)) is not None:
            yield _of_map(column, labels)
        elif plan.has_events and name_key(column) not in trusted and (values := _few_values(cases, column)):
            _require_own_values(column, values, plan.thresholds)
            yield NamedBands(column, values, tuple(map(plain, values)))
    yield from saved


def _require_own_values(column: str, values: Sequence[float], thresholds: Sequence[float]) -> None:
    """Raise if a stated threshold is none of the numbers that stand for the bands, and so is meant for raw scores."""
    for threshold in (each for each in thresholds if each not in values):
        raise StakesError(
            f"The threshold {plain(threshold)} is none of the bands of {quoted(column)}, and the table does not show "
            "how a cutoff on raw scores would part a band's cases. Give the value of the first band to flag, one of "
            f"{listing(map(plain, values), _BANDS_LISTED)}. If the "
            f"column holds real scores, say so with {Arg.TRUST.given(quoted(column))}."
        )


def _of_map(column: str, labels: LabelMap) -> NamedBands:
    """Return a band for each number that a map gives, named by the labels that are read as it."""
    others = [] if labels.otherwise is None else [("any other", labels.otherwise)]
    names: dict[float, list[str]] = {}
    for label, value in (*labels.pairs, *others):
        names.setdefault(labels.numbers[value], []).append(label or "blank")
    values = tuple(sorted(names))
    return NamedBands(column, values, tuple(series(names[value], "or") for value in values))


def _few_values(cases: Cases, column: str) -> tuple[float, ...]:
    """Return the distinct scores of a summary table in rising order, or none if there are very many.

    Those are raw scores, or bands too fine for the difference to matter.
    """
    [tally] = cases.table.tally(Query([Key(terms.column(column))]))
    values = tuple(sorted(value for value in tally.keys[0].tolist() if value != NO_SCORE))
    return values if len(values) <= limits.BANDS else ()
