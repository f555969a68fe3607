"""The fonts of the tests' browsers, so that a page is laid out alike on every machine."""

import os
from pathlib import Path
from xml.sax.saxutils import escape

import matplotlib

# DejaVu comes with Matplotlib. It is also the widest of the usual fallbacks, so it is a hard case for a layout.
FOLDER = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_SETTINGS = """<fontconfig>
  <dir>{fonts}</dir>
  <cachedir>{cache}</cachedir>
  <alias><family>serif</family><prefer><family>DejaVu Serif</family></prefer></alias>
  <alias><family>sans-serif</family><prefer><family>DejaVu Sans</family></prefer></alias>
  <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  <match><edit name="family" mode="append_last"><string>DejaVu Sans</string></edit></match>
  <match><edit name="hintstyle"><const>hintslight</const></edit></match>
</fontconfig>
"""


def environment(folder):
    """Return the variables for a browser that is to see no font of the machine. Its settings go in the folder."""
    settings = folder / "fonts.conf"
    settings.write_text(_SETTINGS.format(fonts=escape(str(FOLDER)), cache=escape(str(folder))), encoding="utf-8")
    return {**os.environ, "FONTCONFIG_FILE": str(settings)}
