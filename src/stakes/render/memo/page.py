"""This module writes the memo as one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from hashlib import sha256
from pathlib import PurePath
from typing import Any

from jinja2 import FunctionLoader
from markupsafe import Markup

from stakes.core.numbers import plain
from stakes.core.results import Findings
from stakes.core.version import __version__
from stakes.render.answer.standing import choice_note
from stakes.render.answer.whole import answer_to_send
from stakes.render.charts.gallery import as_svg, gallery
from stakes.render.layout.document import Block, Section, TextTable, Voice
from stakes.render.layout.notebook import block_html
from stakes.render.memo.chapters import RULE, added_chapters, page_chapters
from stakes.render.memo.limitations import limitations, where_to_change_limits
from stakes.render.memo.payload import payload
from stakes.render.memo.repricing import Repricing
from stakes.render.memo.templates import asset, environment
from stakes.render.memo.title import title
from stakes.render.memo.try_a_case import case_script, case_style, try_a_case
from stakes.render.wording.naming import in_plain_words

__all__ = ["as_page", "asset", "block_markup", "csp_hash", "environment"]

_MOST_BYTES = 2_000_000
# The most rows of a table. Each is tried in turn until the page is small enough.
_ROW_LIMITS = (2_500, 1_001, 250, 50, 12, 3)
_LONGEST_CELL = 300
# A table with more rows than this scrolls inside its box.
_FOLDED_ROWS = 30
_STYLES = ("page.css", "answer.css", "what-if.css")
_SCRIPTS = ("numbers.js", "notation.js", "pricing.js", "elements.js", "boxes.js", "verdict.js", "what-if.js")


def as_page(findings: Findings, added: Sequence[Section] = ()) -> str:
    """Return the memo as HTML. Long tables are cut, and say so, only as far as is needed to keep the page small."""
    template, context = environment(FunctionLoader(asset)).get_template("page.html"), _context(findings)
    context["chapters"] = [*added_chapters(added), *context["chapters"]]
    for most_rows in _ROW_LIMITS:
        page = template.render(context, block=partial(block_markup, most_rows=most_rows))
        if len(page.encode()) < _MOST_BYTES:
            break
    return page.lstrip()


def _context(findings: Findings) -> dict[str, Any]:
    """Return the variables of the page's template: its text, charts, data, styles and scripts."""
    spoken = in_plain_words(findings)
    repricing, style = Repricing(spoken), "\n".join([*map(asset, _STYLES), case_style()])
    data, pictures, case = payload(spoken, repricing), gallery(findings), try_a_case(spoken)
    scripts = [case_script()] if case else []
    scripts += map(asset, _SCRIPTS) if data else []
    script = "\n".join(['"use strict";', *scripts]) if scripts else ""
    has_lookup = bool(case or pictures.rule)
    return {
        "findings": findings,
        "costs": findings.costs,
        "voice": Voice(findings.costs),
        "title": title(findings),
        "inputs": [PurePath(source.name).name for source in findings.sources if source.sha256],
        "answer": answer_to_send(spoken),
        "chapters": [each for each in page_chapters(findings) if each.key != RULE or each.sections or has_lookup],
        "case": case,
        "gallery": pictures,
        "image": cache(lambda chart: b64encode(as_svg(chart).encode()).decode()),
        "repricing": repricing,
        "limitations": limitations(spoken, repricing),
        "where_to_change_limits": where_to_change_limits(spoken),
        "choice_note": choice_note(spoken),
        "has_slider": any(model.curve for model in findings.models),
        "in_box": _in_box,
        "version": __version__,
        "data": data and Markup(data),
        "style": Markup(style),
        "script": Markup(script),
        "style_hash": Markup(csp_hash(style)),
        "script_hash": Markup(csp_hash(script)),
    }


def _in_box(value: Fraction | None) -> str:
    """Return a cost as the text for its input box: its exact decimal, or six digits if it has none, as for 1/3. None
    gives "".
    """
    if value is None:
        return ""
    return plain(value if Fraction(plain(value)) == value else float(f"{float(value):.6g}"))


def csp_hash(text: str) -> str:
    """Return the SHA-256 hash by which a Content-Security-Policy allows this inline style or script."""
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()


def block_markup(block: Block, most_rows: int) -> Markup:
    """Return a block as HTML for the page. A table is cut to `most_rows`, with a note if any are left out."""
    if not isinstance(block, TextTable):
        return Markup(block_html(block))
    rows = [[x if len(x) <= _LONGEST_CELL else x[:_LONGEST_CELL] + "…" for x in row] for row in block.rows[:most_rows]]
    size = "long" if len(rows) > _FOLDED_ROWS else "prose" if block.labels == len(block.headers) else ""
    html = f'<div class="table {size}" tabindex="0">{block_html(replace(block, rows=rows))}</div>'
    if len(rows) < len(block.rows):
        html += f'<p class="note">The first {len(rows):,} of {len(block.rows):,} rows. The workbook has them all.</p>'
    return Markup(html)
