"""The readers for the cases, the test rows and the outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, known_as, listing
from stakes.core.truth import Truth
from stakes.io.cases.layout import Selection
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.rows.choosing import Where, consulted_columns
from stakes.io.rows.joining import Join, Joined
from stakes.io.rows.keys import BY_POSITION, KEY, key_column
from stakes.io.rows.reader import RowReader


@dataclass(frozen=True)
class Part:
    """The cases or the test rows: their `file`, and what reads the `rows` that are wanted of it."""

    file: RowReader
    rows: RowReader | Joined
    where: Where | None = None

    @property
    def dropped(self) -> int:
        return self.rows.dropped + (self.where.dropped if self.where else 0)

    @property
    def notes(self) -> list[str]:
        return [*self.rows.notes, *(self.where.notes if self.where else ())]


def open_parts(
    source: Any, test: Any, wanted: Mapping[str, Column], options: ReadOptions, selection: Selection
) -> tuple[list[Part], Join | None]:
    truth = Truth(selection.where) if selection.where else None
    consulted = consulted_columns(truth)
    if selection.on is not None and selection.on != BY_POSITION:
        consulted[KEY] = key_column(selection.on)
    may_lack = selection.outcomes is not None

    def reader(each: Any, own_options: ReadOptions) -> RowReader:
        steady = _in_fixed_order(each, {**wanted, **consulted}) if may_lack else each
        return RowReader(steady, wanted, consulted, own_options, may_lack=may_lack)

    files = [reader(source, options)]
    if test is not None:
        sheet = options.sheet if selection.test_sheet is None else selection.test_sheet
        shares_sheet = options.sheet and not selection.test_sheet
        with known_as({Arg.RANGE: Arg.TEST_RANGE} | ({} if shares_sheet else {Arg.SHEET: Arg.TEST_SHEET})):
            files.append(reader(test, replace(options, sheet=sheet, range=selection.test_range)))
    needy = [file for file in files if set(file.lacking) - {KEY}]
    if may_lack and not needy and not selection.is_partial:
        raise no_effect(files[0].name)
    for file in files:
        file.excuse(decimal=selection.is_partial, date_order=selection.is_partial)
    join = _join(needy, wanted, consulted, options, selection, truth) if needy else None
    joined = dict(zip(needy, join.parts if join else (), strict=True))
    parts = [
        Part(file, joined[file])
        if file in joined
        else Part(file, file, Where(truth, file, options.drop_missing) if truth else None)
        for file in files
    ]
    return parts, join


def no_effect(source: str) -> StakesError:
    return StakesError(
        f"{Arg.OUTCOMES} has no effect: {source} has every column that is needed. "
        f"To take one from {Arg.OUTCOMES}, remove it from the cases."
    )


def uneven_needs(first: list[str], second: list[str]) -> StakesError:
    return StakesError(
        f"The cases lack {listing(first)}, but the test rows lack {listing(second)}. "
        f"With {Arg.OUTCOMES}, both take the same columns from it."
    )


def _join(
    needy: list[RowReader],
    wanted: Mapping[str, Column],
    consulted: Mapping[str, Column],
    options: ReadOptions,
    selection: Selection,
    truth: Truth | None,
) -> Join:
    asked, lacking = {**wanted, **consulted}, needy[0].lacking
    for file in needy:
        if KEY in file.lacking:
            position_of(file.headers, asked[KEY], file.name)
        if file.lacking != lacking:
            raise uneven_needs(*([asked[key].name for key in each.lacking] for each in needy))
    own_options = ReadOptions(decimal=options.decimal, date_order=options.date_order, drop_missing=options.drop_missing)
    own = ({key: x for key, x in columns.items() if key in (*lacking, KEY)} for columns in (wanted, consulted))
    try:
        outcomes = RowReader(_in_fixed_order(selection.outcomes, asked), next(own), next(own), own_options)
    except StakesError as error:
        names = listing(dict.fromkeys(asked[key].name for key in lacking))
        raise StakesError(
            f"{needy[0].name} lacks {names}, which {Arg.OUTCOMES} must then give. {error.template}"
        ) from None
    return Join(needy, outcomes, list(wanted.values()), str(selection.on), truth, options.drop_missing)


def _in_fixed_order(source: Any, asked: Mapping[str, Column]) -> Any:
    """A join reads its rows twice, and a Polars query may give them in another order each time."""
    if not isinstance(source, pl.LazyFrame):
        return source
    schema = source.collect_schema()
    # Columns of labels stay too, since one may hold the predicted class.
    kept = (x for x in schema if not schema[x].is_float() or any(holds([x], column) for column in asked.values()))
    return source.select(pl.selectors.by_name(*kept)).head(limits.JOINED_ROWS + 1).collect()
