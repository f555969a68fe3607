"""The marks around an argument in a message are for the program alone. Every response in these tests is searched."""

import io
import re
import zipfile

# As they are, and as JSON, HTML or Python would escape them.
MARKS = r"[\ufdd0-\ufdd2]|\\ufdd[0-2]|&#xfdd[0-2];|&#6497[6-8];"

# Tells the console, where any message fails the test.
WATCH_THE_PAGE = f"""
new MutationObserver(() => {{
  const found = document.documentElement?.outerHTML.match(/.{{0,60}}(?:{MARKS}).{{0,60}}/i);
  if (found) console.error(`An argument is not spelled: ${{found[0]}}`);
}}).observe(document, {{ subtree: true, childList: true, characterData: true, attributes: true }});
"""


def without_marks(content):
    """The same text or bytes, once they are seen to have none. A workbook is searched part by part."""
    if isinstance(content, bytes) and zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            text = "".join(book.read(name).decode(errors="replace") for name in book.namelist())
    else:
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
    found = re.search(MARKS, text) if "fdd" in text or "&#6497" in text or not text.isascii() else None
    assert not found, f"An argument is not spelled: {text[max(found.start() - 60, 0) : found.end() + 60]!r}"
    return content
