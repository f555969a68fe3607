"""Messages hold the names of arguments between private marks. No output may show one."""

import re
import zipfile

_MARK = re.compile(r"[\ufdd0-\ufdd2]|\\ufdd[0-2]|&#6497[6-8];|&#xfdd[0-2];", re.IGNORECASE)
_WRITTEN = {".html", ".md", ".json", ".sql", ".toml", ".xlsx"}


def unmarked(text):
    found = _MARK.search(text)
    assert not found, f"a marker shows in {text[max(0, found.start() - 60) : found.end() + 60]!r}"
    return text


def check_files(folder):
    for path in (each for each in folder.rglob("*") if each.suffix in _WRITTEN and each.is_file()):
        if not zipfile.is_zipfile(path):
            unmarked(path.read_bytes().decode(errors="replace"))
            continue
        with zipfile.ZipFile(path) as book:
            # Text is kept here, and the results of formulas in the sheets. Only our own workbooks have an Answer.
            if "xl/workbook.xml" in book.namelist() and b'name="Answer"' in book.read("xl/workbook.xml"):
                for name in (each for each in book.namelist() if each.endswith(".xml")):
                    unmarked(book.read(name).decode())
