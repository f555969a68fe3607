"""How to read a file. Each function and command takes those of these that can have an effect there."""

from stakes.api.options.declaration import Group, flag, option
from stakes.api.types import DateOrder, DecimalMark
from stakes.core.records import record


@record
class Reading(Group):
    title = "Reading files"

    drop_missing: bool = flag("Drop and count the rows that lack a needed value.")
    sheet: str | None = option("NAME", "The worksheet to read.")
    encoding: str | None = option("NAME", "The text encoding, such as cp1252.")
    separator: str | None = option("CHAR", "The column separator, such as ';' or tab.")
    decimal: DecimalMark | None = option("MARK", "The decimal mark: '.' or ','.")
    range: str | None = option("CELLS", "Part of a sheet, header included, such as B6:E206.")
    date_order: DateOrder | None = option("ORDER", "How to read 01/02/2026: dmy or mdy.")
