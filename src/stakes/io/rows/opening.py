"""This module opens the readers for the cases, the test rows and the outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, renaming_arguments
from stakes.core.truth import Truth
from stakes.io.cases.layout import Selection
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.rows.choosing import Where, consulted_columns
from stakes.io.rows.keys import BY_POSITION, KEY, key_column
from stakes.io.rows.reader import RowReader

if TYPE_CHECKING:
    from stakes.io.rows.joining import Join, Joined


@dataclass(frozen=True)
class Part:
    """A part is the cases or the test rows: their `file`, and the reader of the `rows` that are wanted of it."""

    file: RowReader
    rows: "RowReader | Joined"
    where: Where | None = None

    @property
    def dropped(self) -> int:
        """The number of rows that were dropped for a missing value or an unmatched key."""
        return self.rows.dropped + (self.where.dropped if self.where else 0)

    @property
    def notes(self) -> list[str]:
        """The notes from reading the rows, and on how many `--where` left out."""
        return [*self.rows.notes, *(self.where.notes if self.where else ())]

    @property
    def where_notes(self) -> list[str]:
        """Those of the `notes` that say how many rows `--where` left out, whether before a join or after it."""
        after_join = [] if isinstance(self.rows, RowReader) else self.rows.where_notes
        return [*after_join, *(self.where.notes if self.where else ())]


def open_parts(
    source: Any, test: Any, wanted: Mapping[str, Column], options: ReadOptions, selection: Selection
) -> tuple[list[Part], "Join | None"]:
    """Open readers for the cases and any `test` rows, with `--where` and `--outcomes` applied as `selection` says.

    Return a `Part` for each of those one or two sources, and the join to the outcomes, or None if there is none.
    """
    truth = Truth(selection.where) if selection.where else None
    consulted = consulted_columns(truth)
    if selection.on is not None and selection.on != BY_POSITION:
        consulted[KEY] = key_column(selection.on)
    may_lack = selection.outcomes is not None

    def reader(each: Any, own_options: ReadOptions) -> RowReader:
        """Open one source for the wanted columns, and for those of the condition and the key."""
        steady = _in_fixed_order(each, {**wanted, **consulted}) if may_lack else each
        return RowReader(steady, wanted, consulted, own_options, may_lack=may_lack)

    files = [reader(source, options)]
    if test is not None:
        sheet = options.sheet if selection.test_sheet is None else selection.test_sheet
        rename = replace(options.rename, is_optional=True)
        shares_sheet = options.sheet and not selection.test_sheet
        with renaming_arguments({Arg.RANGE: Arg.TEST_RANGE} | ({} if shares_sheet else {Arg.SHEET: Arg.TEST_SHEET})):
            files.append(reader(test, replace(options, sheet=sheet, range=selection.test_range, rename=rename)))
    incomplete = [file for file in files if set(file.lacking) - {KEY}]
    if may_lack and not incomplete and not selection.is_partial:
        raise outcomes_not_needed(files[0].name)
    for file in files:
        file.excuse(decimal=selection.is_partial, date_order=selection.is_partial)
    join = _join_outcomes(incomplete, wanted, consulted, options, selection, truth) if incomplete else None
    joined = dict(zip(incomplete, join.parts if join else (), strict=True))
    parts = [
        Part(file, joined[file])
        if file in joined
        else Part(file, file, Where(truth, file, options.drop_missing) if truth else None)
        for file in files
    ]
    return parts, join


def outcomes_not_needed(source: str) -> StakesError:
    """Return the error for `--outcomes` when the source already has every column that is needed."""
    return StakesError(
        f"{Arg.OUTCOMES} has no effect: {source} has every column that is needed. "
        f"To take one from {Arg.OUTCOMES}, give the cases' column another name with {Arg.RENAME}."
    )


def different_columns_lacking(first: list[str], second: list[str]) -> StakesError:
    """Return the error for cases and test rows that lack different columns, `first` and `second`."""
    return StakesError(
        f"The cases lack {listing(first)}, but the test rows lack {listing(second)}. "
        f"With {Arg.OUTCOMES}, both take the same columns from it."
    )


def _join_outcomes(
    incomplete: list[RowReader],
    wanted: Mapping[str, Column],
    consulted: Mapping[str, Column],
    options: ReadOptions,
    selection: Selection,
    truth: Truth | None,
) -> "Join":
    """Open the file of outcomes for the columns that the `incomplete` files lack, and join it to them."""
    from stakes.io.rows.joining import Join

    asked, lacking = {**wanted, **consulted}, incomplete[0].lacking
    for file in incomplete:
        if KEY in file.lacking:
            position_of(file.headers, asked[KEY], file.name)
        if file.lacking != lacking:
            raise different_columns_lacking(*([asked[key].name for key in each.lacking] for each in incomplete))
    own_options = ReadOptions(
        decimal=options.decimal, date_order=options.date_order, drop_missing=options.drop_missing, map=options.map
    )
    if KEY in asked:
        asked[KEY] = key_column(str(selection.on), of_outcomes=True)
        consulted = {**consulted, KEY: asked[KEY]}
    own = ({key: x for key, x in columns.items() if key in (*lacking, KEY)} for columns in (wanted, consulted))
    try:
        outcomes = RowReader(_in_fixed_order(selection.outcomes, asked), next(own), next(own), own_options)
    except StakesError as error:
        names = listing(dict.fromkeys(asked[key].name for key in lacking))
        raise StakesError(
            f"{incomplete[0].name} lacks {names}, which {Arg.OUTCOMES} must then give. {error.template}"
        ) from None
    may_be_absent = all(asked[key].is_pending for key in lacking)
    on = str(selection.on)
    return Join(incomplete, outcomes, list(wanted.values()), on, truth, options.drop_missing, may_be_absent)


def _in_fixed_order(source: Any, asked: Mapping[str, Column]) -> Any:
    """Collect a lazy Polars query into a frame, since a join reads the rows twice and needs the same order each time.

    Float columns that are not `asked` for are left out, and it stops one row past the limit for a join. Any other
    source is returned unchanged.
    """
    if not isinstance(source, pl.LazyFrame):
        return source
    schema = source.collect_schema()
    # Columns of labels stay too, since one may hold the predicted class.
    kept = (x for x in schema if not schema[x].is_float() or any(holds([x], column) for column in asked.values()))
    return source.select(pl.selectors.by_name(*kept)).head(limits.JOINED_ROWS + 1).collect()
