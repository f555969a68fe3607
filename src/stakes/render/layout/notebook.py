"""Sections as escaped HTML, for a notebook and for the page."""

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
    parts = [
        (f"<h4>{_text(section.title)}</h4>" if section.title else "") + "".join(map(block_html, section.blocks))
        for section in sections
    ]
    # Notebooks set whatever stands between two dollar signs as mathematics, unless an element divides them.
    body = "".join(parts).replace("$", "<span>$</span>")
    return f'<div class="stakes tex2jax_ignore mathjax_ignore">{_STYLE}{body}</div>'


def block_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{_text(block)}</p>"
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{_text(item)}</li>" for item in block.items) + "</ul>"
    if isinstance(block, Facts):
        return "<dl>" + "".join(f"<dt>{label}</dt><dd>{_text(text)}</dd>" for label, text in block.items) + "</dl>"
    rows = (
        ('<tr class="marked">' if i in block.marked else "<tr>") + _cells(block, row, "td") + "</tr>"
        for i, row in enumerate(block.rows)
    )
    return f"<table><thead><tr>{_cells(block, block.headers, 'th')}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _cells(table: TextTable, row: Sequence[str], tag: str) -> str:
    return "".join(
        (f'<{tag} class="label">' if column < table.labels else f"<{tag}>") + f"{_text(cell)}</{tag}>"
        for column, cell in enumerate(row)
    )


def _text(text: str) -> str:
    return escape(printable(text))
