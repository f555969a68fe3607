"""This module lays sections out as escaped HTML, for a notebook and for the memo's page."""

from collections.abc import Sequence
from html import escape

from stakes.render.layout.document import Block, Bullets, Facts, Section, TextTable
from stakes.render.layout.terminal import printable

_STYLE = (
    "<style>.stakes table{margin:.5em 0;font-variant-numeric:tabular-nums}.stakes td,.stakes th{text-align:right}"
    ".stakes .label{text-align:left}.stakes .marked{font-weight:bold}.stakes p,.stakes li{max-width:48em}"
    ".stakes dl{display:grid;grid-template-columns:auto 1fr;gap:.2em 1em;max-width:48em}"
    ".stakes dt,.stakes dd{margin:0;padding:0;width:auto;float:none}.stakes dt{font-weight:bold}</style>"
)


def as_html(sections: Sequence[Section]) -> str:
    """Return the sections as one HTML fragment with its own style, for a notebook to show."""
    parts = [
        (f"<h4>{_escaped(section.title)}</h4>" if section.title else "") + "".join(map(block_html, section.blocks))
        for section in sections
    ]
    # Notebooks set whatever stands between two dollar signs as mathematics, unless an element divides them.
    body = "".join(parts).replace("$", "<span>$</span>")
    return f'<div class="stakes tex2jax_ignore mathjax_ignore">{_STYLE}{body}</div>'


def block_html(block: Block) -> str:
    """Return one paragraph, list or table as escaped HTML."""
    if isinstance(block, str):
        return f"<p>{_escaped(block)}</p>"
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{_escaped(item)}</li>" for item in block.items) + "</ul>"
    if isinstance(block, Facts):
        return "<dl>" + "".join(f"<dt>{x.label}</dt><dd>{_escaped(x.text)}</dd>" for x in block.items) + "</dl>"
    rows = (
        ('<tr class="marked">' if i in block.marked else "<tr>") + _cells(block, row, "td") + "</tr>"
        for i, row in enumerate(block.rows)
    )
    return f"<table><thead><tr>{_cells(block, block.headers, 'th')}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _cells(table: TextTable, row: Sequence[str], tag: str) -> str:
    """Return one row's cells as HTML elements of `tag`, "th" or "td". The label columns get a class."""
    return "".join(
        (f'<{tag} class="label">' if column < table.labels else f"<{tag}>") + f"{_escaped(cell)}</{tag}>"
        for column, cell in enumerate(row)
    )


def _escaped(text: str) -> str:
    """Return text that is safe in HTML, with its control characters made visible."""
    return escape(printable(text))
