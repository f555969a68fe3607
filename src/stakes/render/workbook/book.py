"""This module puts the workbook's sheets together."""

import io

from xlsxwriter import Workbook

from stakes.core.results import Findings
from stakes.render.answer.standing import models_by_cost
from stakes.render.layout.document import Block, Bullets, Facts
from stakes.render.memo.chapters import HOW_TO_RUN_STUDY, MemoText
from stakes.render.workbook import answer, costs, ledger, thresholds
from stakes.render.workbook.sheet import Sheet

_MEMO_WIDTHS = (32, *[20] * 6)


def as_workbook(memo: MemoText, priced: Findings | None) -> bytes:
    """Return the bytes of the .xlsx file. It has the sheet Memo and, before that, sheets that price `priced` again."""
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        if priced:
            _write_prices(book, priced)
        sheet = Sheet(book, "Memo", _MEMO_WIDTHS)
        _write_memo(sheet, memo)
        if priced:
            sheet.text(1, 0, "The memo as reported. This sheet is text, and does not follow the Costs sheet.", "note")
    return content.getvalue()


def _write_prices(book: Workbook, findings: Findings) -> None:
    """Add the sheets Answer, Costs, Ledger and any Thresholds, whose formulas follow the costs."""
    prices = costs.Prices(findings)
    totals = answer.Answer(Sheet(book, "Answer", answer.WIDTHS), prices)
    inputs = Sheet(book, "Costs", costs.WIDTHS)
    amounts = ledger.write_ledger(Sheet(book, "Ledger", ledger.WIDTHS), prices, totals.policies)
    prices.write(inputs, totals.write(amounts))
    models = [model for model in models_by_cost(findings) if model.curve]
    for number, model in enumerate(models, 1):
        name = f"Thresholds {number}" if len(models) > 1 else "Thresholds"
        thresholds.Thresholds(Sheet(book, name, thresholds.WIDTHS), totals, model).write()


def _write_memo(sheet: Sheet, memo: MemoText) -> None:
    """Write the memo's chapters on the sheet as static text."""
    sheet.text(0, 0, memo.title, "title")
    row = 3
    for chapter, section in ((each, section) for each in memo.chapters for section in each.sections):
        opens_chapter = section is chapter.sections[0]
        if heading := section.title or (chapter.title if opens_chapter else ""):
            sheet.text(row, 0, heading, "heading")
            row += 1
        for block in section.blocks:
            row = _write_block(sheet, row, block)
        row += 1
    if memo.reproduce:
        sheet.text(row, 0, "To reproduce", "heading")
        row = _write_block(sheet, row + 1, memo.reproduce)
    if memo.study:
        row = _write_block(sheet, row, HOW_TO_RUN_STUDY)
        for offset, line in enumerate(memo.study.splitlines()):
            sheet.text(row + offset, 0, line, "label")


def _write_block(sheet: Sheet, row: int, block: Block) -> int:
    """Write a paragraph, list or table from `row` down, and return the next free row."""
    if isinstance(block, Facts):
        block = Bullets([f"{x.label.removesuffix('?')}: {x.text}" if x.label else x.text for x in block.items])
    if isinstance(block, str | Bullets):
        texts = [block] if isinstance(block, str) else [f"• {item}" for item in block.items]
        for offset, text in enumerate(texts):
            sheet.paragraph(row + offset, text, len(_MEMO_WIDTHS), sum(_MEMO_WIDTHS))
        return row + len(texts)
    tall = any(len(header) > _MEMO_WIDTHS[1] for header in block.headers[1:])
    sheet.headers(row, block.headers[: block.labels], block.headers[block.labels :], 30 if tall else 18)
    # The last column of a table of text runs on over the empty cells beside it.
    runs_on = block.labels == len(block.headers) == 2
    for offset, cells in enumerate(block.rows, 1):
        lines = max(-(-len(cell) // _MEMO_WIDTHS[min(i, 1)]) for i, cell in enumerate(cells[:1] if runs_on else cells))
        sheet.cells.set_row(row + offset, min(409, 2 + 13 * max(lines, 1)))
        for column, cell in enumerate(cells):
            style = "label" if runs_on and column else "wrapped" if column < block.labels else "wrapped figure"
            sheet.text(row + offset, column, cell, style)
    return row + len(block.rows) + 1
