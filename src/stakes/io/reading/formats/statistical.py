"""This module reads the files of SAS, SPSS and Stata, with their value labels and dates.

A date is stored as a number, and only its display format says what that counts. pyreadstat knows only some formats. It
takes lists of more, but keeps them for the whole process, and they cannot overrule its own, where SAS's DTDATE counts
days and not seconds. So dates are converted here.
"""

import codecs
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.io.reading.formats.frames import chunks_of
from stakes.io.reading.libraries import optional_module
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.source.signatures import SAS, SAS_TRANSPORT, SPSS, STATA
from stakes.io.reading.table import (
    Chunk,
    InputTable,
    as_text,
    stored_numbers_name,
    stored_values_name,
    whole_as_integers,
)
from stakes.io.widths import widened

_SECONDS_A_DAY = 86_400
_FIRST_YEAR = 1960
_START, _SPSS_START, _UNIX_START = date(_FIRST_YEAR, 1, 1), date(1582, 10, 14), date(1970, 1, 1)

# A conversion turns stored numbers into dates or times, or gives None if they cannot be what their format says.
Conversion = Callable[[pl.Series], pl.Series | None]

MOST_CELLS = 50_000_000
_TRANSPORT_RECORD_BYTES = 80
_READERS = {SAS: "read_sas7bdat", SAS_TRANSPORT: "read_xport", SPSS: "read_sav", STATA: "read_dta"}


def _timestamps(counts: pl.Series, start: date = _START, per_second: float = 1) -> pl.Series | None:
    """Return counts of ticks since `start` as timestamps, or None if any falls outside the years 1 to 9999."""
    seconds = counts / per_second + (start - _UNIX_START).total_seconds()
    first, last = ((day - _UNIX_START).total_seconds() for day in (date.min, date.max))
    if not seconds.is_between(first, last + _SECONDS_A_DAY, closed="left").all():
        return None
    # In two parts, because a double does not hold the microseconds of a far year.
    whole = seconds.floor()
    fraction = (counts - (whole - (start - _UNIX_START).total_seconds()) * per_second) / per_second
    return (whole.cast(pl.Int64) * 10**6 + (fraction * 10**6).round().cast(pl.Int64)).cast(pl.Datetime("us"))


def _days(counts: pl.Series, start: date = _START, per_day: int = 1) -> pl.Series | None:
    """Return counts of ticks since `start` as dates, or None if any falls outside the years 1 to 9999."""
    midnights = _timestamps(counts // per_day * _SECONDS_A_DAY, start)
    return None if midnights is None else midnights.dt.date()


def _durations(seconds: pl.Series) -> pl.Series | None:
    """Return seconds as durations, or None if any is too large."""
    durations = (seconds * 10**6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    return durations if durations.count() == seconds.count() else None


def _times(counts: pl.Series, otherwise: Conversion, per_second: int = 1) -> pl.Series | None:
    """Return counts of ticks since midnight as times of day, or convert them with `otherwise` if any is outside a day.

    A format that shows only the clock may be used for a duration or a timestamp.
    """
    microseconds = (counts * (10**6 // per_second)).round()
    if not microseconds.is_between(0, _SECONDS_A_DAY * 10**6, closed="left").all():
        return otherwise(counts)
    return (microseconds.cast(pl.Int64) * 1000).cast(pl.Time)


def _periods(counts: pl.Series, a_year: int) -> pl.Series | None:
    """Return the first day of each period that Stata stores as a count of weeks, months, quarters or half-years since
    1960.

    `a_year` is how many periods make a year. Return None if any falls outside the years 1 to 9999. Stata's year has
    exactly 52 weeks, of which the first starts on 1 January.
    """
    if not (counts // a_year + _FIRST_YEAR).is_between(date.min.year, date.max.year).all():
        return None
    periods = pl.lit(counts).floor().cast(pl.Int64)
    year, period = periods // a_year + _FIRST_YEAR, periods % a_year
    if a_year == 52:
        return pl.select(pl.date(year, 1, 1) + pl.duration(weeks=period)).to_series()
    return pl.select(pl.date(year, period * (12 // a_year) + 1, 1)).to_series()


_SAS_WIDTH, _SAS_ISO = r"\d*\.?\d*", "(?:B|E|IS)8601"
_SAS_DAYS = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|MINGUO|NENGO|HDATE|HEBDATE|PDJUL[GI]"
    "|(?:DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(?:MMYY|YYMM|YYQR?)[CDNPS]?|(?:WEEK|WORD)DAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]"
    f"|{_SAS_ISO}DA|NLDATE[A-Z]*|[A-Z]{{3}}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_TIMESTAMPS = (
    f"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|{_SAS_ISO}(?:D[NTXZ]|LX)|NLDATM[A-Z]*|[A-Z]{{3}}DFDT"
)
_SAS_TIMES = f"TIME|TIMEAMPM|HHMM|{_SAS_ISO}(?:T[MXZ]|LZ)|NLTIM(?:E|AP)"
_SAS: dict[str, Conversion] = {
    f"(?i:{_SAS_DAYS}){_SAS_WIDTH}": _days,
    f"(?i:{_SAS_TIMESTAMPS}){_SAS_WIDTH}": _timestamps,
    f"(?i:{_SAS_TIMES}){_SAS_WIDTH}": partial(_times, otherwise=_durations),
    f"(?i:TOD){_SAS_WIDTH}": partial(_times, otherwise=_timestamps),
}
_SPSS: dict[str, Conversion] = {
    r"(?:[AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*": partial(_days, start=_SPSS_START, per_day=_SECONDS_A_DAY),
    r"(?:DATETIME|YMDHMS)[\d.]*": partial(_timestamps, start=_SPSS_START),
    r"D?TIME[\d.]*": partial(_times, otherwise=_durations),
}
_stata_timestamps = partial(_timestamps, per_second=1000)
# The first pattern that fits is used. The letters after the unit say only how a value is shown.
_STATA: dict[str, Conversion] = {
    "%-?t?d.*": _days,
    "%-?t[cC][Hh].*": partial(_times, otherwise=_stata_timestamps, per_second=1000),
    "%-?t[cC].*": _stata_timestamps,
    "%-?tw.*": partial(_periods, a_year=52),
    "%-?tm.*": partial(_periods, a_year=12),
    "%-?tq.*": partial(_periods, a_year=4),
    "%-?th.*": partial(_periods, a_year=2),
}
_CONVERSIONS = {SAS: _SAS, SAS_TRANSPORT: _SAS, SPSS: _SPSS, STATA: _STATA}


def as_dates(numbers: pl.Series, file_format: str, display_format: str) -> pl.Series | None:
    """Return stored numbers as the dates, times or durations that their display format makes them.

    Return None if it is no such format, or if a number would fall outside the years 1 to 9999.
    """
    for pattern, convert in _CONVERSIONS[file_format].items():
        if re.fullmatch(pattern, display_format):
            return convert(numbers.cast(pl.Float64).fill_nan(None))
    return None


class StatisticalTable(InputTable):
    """This table reads a SAS, SPSS or Stata file, and loads the wanted columns whole.

    A labelled column gives its labels as text, beside its stored numbers.
    """

    usual_mark = "."

    def __init__(self, origin: Origin, options: ReadOptions, keep_all: bool) -> None:
        """Read the file's metadata and value labels. `keep_all` says that its columns will be written out again."""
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
        """Yield the rows in chunks, after loading the columns at these positions unless they are loaded already."""
        if self._cells is None or any(str(position) not in self._cells for position in positions):
            self._cells = self._load(positions)
        self.total_rows = self._cells.height
        yield from chunks_of(self._cells)

    def _load(self, positions: Collection[int]) -> pl.DataFrame:
        """Read the columns at these positions in full, with their value labels and dates applied."""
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
                columns[stored_numbers_name(position)] = stored.cast(pl.Float64)
            if self._keep_all:
                kept = self._typed(coded[name])
                # A quantity with a label on a value or two stays a quantity.
                is_category = labels and set(kept.drop_nulls().unique()) <= set(labels)
                columns[stored_values_name(position)] = _labelled(kept, labels) if labels and is_category else kept
        return pl.DataFrame(columns)

    def _require_within(self, rows: int, most_rows: int) -> None:
        """Raise if the file has more rows than the limit on cells allows for the columns that are read."""
        if rows > most_rows:
            raise StakesError(
                f"{self.name} is past the limit of {MOST_CELLS:,} cells in the columns read. Save it as Parquet or CSV."
            )

    def _typed(self, values: pl.Series) -> pl.Series:
        """Return a stored column in the type that it stands for: dates by its display format, or integers if whole."""
        display_format = self._about.original_variable_types.get(values.name) or ""
        if values.dtype.is_numeric() and (dates := as_dates(values, self._origin.format, display_format)) is not None:
            return dates
        if not values.dtype.is_float():
            return values
        # pyreadstat widens Stata's usual type, of 32 bits, bit for bit.
        is_narrow = self._about.readstat_variable_types[values.name] == "float"
        return whole_as_integers((widened(values.cast(pl.Float32)) if is_narrow else values).fill_nan(None))

    def _catalog_labels(self, path: Path) -> dict[str, Mapping[Any, str]]:
        """Return each column's value labels from the catalog of formats beside a SAS file, if there is one."""
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                self._origin.include([catalog])
                formats = self._call_pyreadstat("read_sas7bcat", catalog, catalog.name)[1].value_labels
                # A column names its format with a width, as in GRADE8.2.
                used = {name: re.sub(r"[\d.]+$", "", each) for name, each in self._about.variable_to_label.items()}
                return {name: formats[each] for name, each in used.items() if each in formats}
        return {}

    def _read(self, **options: Any) -> tuple[pl.DataFrame, Any]:
        """Read the data file with these options of pyreadstat, and return its values and metadata."""
        reader, file = _READERS[self._origin.format], self._origin.paths[0]
        return self._call_pyreadstat(reader, file, self.name, disable_datetime_conversion=True, **options)

    def _call_pyreadstat(self, reader: str, file: Path, name: str, **options: Any) -> tuple[pl.DataFrame, Any]:
        """Call pyreadstat's function `reader` on a file, and return its values and metadata. `name` is for errors."""
        library = self._library
        try:
            values, about = getattr(library, reader)(file, encoding=self._encoding, output_format="polars", **options)
        except (library.ReadstatError, library.PyreadstatError, OverflowError, ValueError) as error:
            is_text = isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error)
            advice = f" Give its encoding with {Arg.ENCODING}." if is_text else ""
            raise StakesError(f"Cannot read {name}: {str(error).rstrip('.')}.{advice}") from error
        return values, about


def _labelled(values: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Return each value's label, or the value as text if it has none."""
    distinct = values.drop_nulls().unique()
    texts = [labels.get(value, text) for value, text in zip(distinct, as_text(distinct), strict=True)]
    return values.replace_strict(distinct, texts, default=None, return_dtype=pl.String) if texts else as_text(values)
