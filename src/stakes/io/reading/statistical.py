"""Files of SAS, SPSS and Stata, with their value labels."""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.io.reading.extras import optional_module
from stakes.io.reading.frames import chunks_of
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.origin import Origin
from stakes.io.reading.signatures import SAS, SAS_TRANSPORT, SPSS, STATA
from stakes.io.reading.statistical_dates import as_dates
from stakes.io.reading.table import Chunk, InputTable, as_stored, as_text, stored_numbers, whole_as_integers
from stakes.io.widths import widened

MOST_CELLS = 50_000_000
_TRANSPORT_RECORD_BYTES = 80
_READERS = {SAS: "read_sas7bdat", SAS_TRANSPORT: "read_xport", SPSS: "read_sav", STATA: "read_dta"}


class StatisticalTable(InputTable):
    """The columns asked for are loaded whole. A labelled one gives its labels as text, beside its stored numbers."""

    usual_mark = "."

    def __init__(self, origin: Origin, options: ReadOptions, keep_all: bool) -> None:
        self.name, self._origin, self._keep_all = origin.name, origin, keep_all
        self._encoding = options.encoding and codecs.lookup(options.encoding).name  # A name that iconv knows too.
        # The format does not state its number of rows, so pyreadstat would read a file that was cut short.
        if origin.format == SAS_TRANSPORT and origin.paths[0].stat().st_size % _TRANSPORT_RECORD_BYTES:
            raise StakesError(f"{self.name} is a damaged or incomplete SAS transport file.")
        self._library = optional_module("pyreadstat", origin)
        _, self._about = self._read(metadataonly=True)
        self.headers = list(self._about.column_names)
        self._labels: Mapping[str, Mapping[Any, str]] = self._about.variable_value_labels
        if origin.format == SAS:
            self._labels = self._catalog_labels(origin.paths[0])
        self._cells: pl.DataFrame | None = None

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        if self._cells is None or any(str(position) not in self._cells for position in positions):
            self._cells = self._load(positions)
        self.total_rows = self._cells.height
        yield from chunks_of(self._cells)

    def _load(self, positions: Collection[int]) -> pl.DataFrame:
        names, most_rows = [self.headers[position] for position in positions], MOST_CELLS // max(len(positions), 1)
        self._require_within(self._about.number_rows or 0, most_rows)
        values, _ = self._read(usecols=names, row_limit=most_rows + 1)
        self._require_within(values.height, most_rows)
        # SPSS lets a code such as 99 stand for a missing value. It is read as missing, but written back as it is.
        has_codes = self._keep_all and self._origin.format == SPSS
        coded = self._read(usecols=names, user_missing=True)[0] if has_codes else values
        columns = {}
        for position, name in zip(positions, names, strict=True):
            stored, labels = self._typed(values[name]), self._labels.get(name)
            columns[str(position)] = _labelled(stored, labels) if labels else stored
            if labels and stored.dtype.is_numeric():
                columns[stored_numbers(position)] = stored.cast(pl.Float64)
            if self._keep_all:
                kept = self._typed(coded[name])
                # A quantity with a label on a value or two stays a quantity.
                is_category = labels and set(kept.drop_nulls().unique()) <= set(labels)
                columns[as_stored(position)] = _labelled(kept, labels) if labels and is_category else kept
        return pl.DataFrame(columns)

    def _require_within(self, rows: int, most_rows: int) -> None:
        if rows > most_rows:
            raise StakesError(
                f"{self.name} is past the limit of {MOST_CELLS:,} cells in the columns read. Save it as Parquet or CSV."
            )

    def _typed(self, values: pl.Series) -> pl.Series:
        display_format = self._about.original_variable_types.get(values.name) or ""
        if values.dtype.is_numeric() and (dates := as_dates(values, self._origin.format, display_format)) is not None:
            return dates
        if not values.dtype.is_float():
            return values
        # pyreadstat widens Stata's usual type, of 32 bits, bit for bit.
        is_narrow = self._about.readstat_variable_types[values.name] == "float"
        return whole_as_integers((widened(values.cast(pl.Float32)) if is_narrow else values).fill_nan(None))

    def _catalog_labels(self, path: Path) -> dict[str, Mapping[Any, str]]:
        """SAS keeps value labels apart from the data, in a catalog of formats."""
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                self._origin.include([catalog])
                formats = self._call("read_sas7bcat", catalog, catalog.name)[1].value_labels
                # A column names its format with a width, as in GRADE8.2.
                used = {name: re.sub(r"[\d.]+$", "", each) for name, each in self._about.variable_to_label.items()}
                return {name: formats[each] for name, each in used.items() if each in formats}
        return {}

    def _read(self, **options: Any) -> tuple[pl.DataFrame, Any]:
        reader, file = _READERS[self._origin.format], self._origin.paths[0]
        return self._call(reader, file, self.name, disable_datetime_conversion=True, **options)

    def _call(self, reader: str, file: Path, name: str, **options: Any) -> tuple[pl.DataFrame, Any]:
        library = self._library
        try:
            values, about = getattr(library, reader)(file, encoding=self._encoding, output_format="polars", **options)
        except (library.ReadstatError, library.PyreadstatError, OverflowError, ValueError) as error:
            is_text = isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error)
            advice = f" Give its encoding with {Arg.ENCODING}." if is_text else ""
            raise StakesError(f"Cannot read {name}: {str(error).rstrip('.')}.{advice}") from error
        return values, about


def _labelled(values: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Each value's label, or else the value as text."""
    distinct = values.drop_nulls().unique()
    texts = [labels.get(value, text) for value, text in zip(distinct, as_text(distinct), strict=True)]
    return values.replace_strict(distinct, texts, default=None, return_dtype=pl.String) if texts else as_text(values)
