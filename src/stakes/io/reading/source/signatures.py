"""This module tells the format of a file from its first bytes."""

import re

from stakes.core.errors import StakesError

TEXT, JSON_LINES, WORKBOOK = "delimited text", "JSON Lines", "a workbook"
PARQUET, ARROW, ARROW_STREAM = "Parquet", "an Arrow file", "an Arrow stream"
SAS, SAS_TRANSPORT, SPSS, STATA = "a SAS data set", "a SAS transport file", "an SPSS file", "a Stata file"
STATISTICAL = (SAS, SAS_TRANSPORT, SPSS, STATA)

_READABLE = {
    rb"PAR1[\x00-\x08\x15]": PARQUET,
    rb"ARROW1\x00\x00": ARROW,
    rb"\xff{4}...\x00": ARROW_STREAM,
    rb"PK\x03\x04": WORKBOOK,
    rb"\x00{12}\xc2\xea\x81\x60": SAS,
    rb"HEADER RECORD\*{7}LIB": SAS_TRANSPORT,
    rb"\$FL[23]@": SPSS,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": STATA,
}
_EXPORT = "Export the table as CSV or Parquet"
_UNPACK = "Unpack it, or use gzip"
_COMMENTS = rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*)*+"  # as Weka writes them
_ARFF = (
    "an ARFF file. Export it as CSV: open it in Weka's Explorer and choose Save, or run "
    "`java weka.core.converters.CSVSaver -i data.arff -o data.csv`"
)
_UNREADABLE = {
    rb"(?i)%b@relation\s" % _COMMENTS: _ARFF,
    rb"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as .xlsx without a password",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    rb"\xfd7zXZ": f"compressed with xz. {_UNPACK}",
    rb"BZh[1-9]1AY": f"compressed with bzip2. {_UNPACK}",
    rb"\x04\x22\x4d\x18": f"compressed with LZ4. {_UNPACK}",
    rb"\xff\x06\x00\x00sNaPpY": f"compressed with Snappy. {_UNPACK}",
    rb"7z\xbc\xaf": "a 7-Zip archive. Unpack it",
    rb"Rar!\x1a": "a RAR archive. Unpack it",
    rb".{257}ustar[ \x00]{1,2}[0\x00]": "a tar archive. Unpack it",
    rb"%PDF-": "a PDF. Export the table as CSV or .xlsx",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": f"a picture. {_EXPORT}",
    rb"PARE[\x00-\x1f]|PARE...\x00": "encrypted Parquet. Save it without encryption",
    rb"FEA1\x00": f"a Feather file of version 1. {_EXPORT}",
    rb"ORC[\x00-\x08\x0a\x0b\x0e-\x1f].{0,64}\x00|ORC.{0,2}\x00": f"an ORC file. {_EXPORT}",
    rb"Obj\x01": f"an Avro file. {_EXPORT}",
    rb"\x89HDF": f"an HDF5 file. {_EXPORT}",
    rb"\x93NUMPY": f"a NumPy array. {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which is never opened because it can run code. {_EXPORT}",
    rb"RD[ABX][23]\n|[BX]\n\x00\x00\x00[\x02\x03]": f"an R data file. {_EXPORT}",
    rb"MATLAB \d\.\d MAT-file": f"a MATLAB file. {_EXPORT}",
    rb"SQLite format 3\x00": f"an SQLite database. {_EXPORT}",
    rb".{8}DUCK.\x00": f"a DuckDB database. {_EXPORT}",
    rb"\x00\x01\x00\x00Standard (?:Jet|ACE)": f"an Access database. {_EXPORT}",
    rb"\x00{12}\xc2\xea\x81\x63": "a SAS catalog. Name the .sas7bdat file",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file. Save it as .sas7bdat, or as .xpt with the XPORT engine",
    rb".{40}ASCII SPSS PORT FILE": "an SPSS portable file. Save it as .sav",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype html|html|table)\b": "XML or a web page. Save it as CSV or .xlsx",
}
# Cases are streamed, which a JSON array does not allow. An array with one of these names is small, and is read whole.
_NAMES_COUNTS = rb"(?i)[\"'](?:f[pn][\"']|false[ _-]?(?:pos|neg)|sensitivity|specificity|precision|recall|count[\"'])"


def format_of(start: bytes, name: str) -> str:
    """Return the format of a file that begins with `start`. If it is not one that is read, raise and say what to do."""
    if not start:
        raise StakesError(f"{name} is empty.")
    for signature, known in _READABLE.items():
        if re.match(signature, start, re.DOTALL):
            return known
    for signature, what in _UNREADABLE.items():
        if re.match(signature, start, re.DOTALL):
            raise StakesError(f"{name} is {what}.")
    # The comments of an ARFF file often run past the bytes that are looked at.
    if re.search(r"(?i)\.arff(?:\.gz)?$", name) and re.fullmatch(_COMMENTS, start):
        raise StakesError(f"{name} is {_ARFF}.")
    # Text in UTF-16 or UTF-32 has such bytes too, but never four zeros in a row without a byte-order mark.
    if b"\0" * 4 in start and not start.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")):
        raise StakesError(f"{name} is a binary file of a kind that is not read. {_EXPORT}.")
    visible = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if re.match(rb"\[\s*\{", visible):
        if re.search(_NAMES_COUNTS, visible):
            return JSON_LINES
        raise StakesError(f"{name} is a JSON array. Save it as JSON Lines, with one object on each line.")
    return JSON_LINES if re.match(rb'\{\s*"', visible) else TEXT


def is_weka_costs(start: bytes, name: str) -> bool:
    """Return whether a file that begins with `start` is a cost matrix of Weka's.

    That is bare numbers, known by the file's name, by its comments, or by a first line with the size of a square.
    """
    numbers = re.match(rb"%b\[?([\d.]+)[ \t]+([\d.]+)" % _COMMENTS, start)
    return bool(numbers and (name.lower().endswith(".cost") or b"%" in start or numbers[1] == numbers[2] != b"0"))
