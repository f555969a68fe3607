"""This module writes the memo as GitHub-flavoured Markdown, for a ticket or a pull request."""

import re
from collections.abc import Iterator, Sequence

from stakes.render.layout.document import Block, Bullets, Facts
from stakes.render.layout.terminal import printable
from stakes.render.memo.chapters import HOW_TO_RUN_STUDY, MemoText

# What needs escaping anywhere: Markdown's marks, underscores that could open emphasis, and what turns into a link.
_MARKUP = re.compile(r"[\\`*\[\]<|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
# What would start a list, a quotation or a heading's underline at the start of a line.
_OPENER = re.compile(r"^(?:[-+>=]|[0-9]+[.)](?= |$))")


def as_markdown(memo: MemoText) -> str:
    """Return the whole memo as Markdown."""
    return "\n\n".join(_parts(memo)) + "\n"


def _parts(memo: MemoText) -> Iterator[str]:
    """Yield the memo's headings and blocks as Markdown, in order, ending with the command that reproduces it."""
    yield f"# {_escaped(memo.title)}"
    for chapter in (chapter for chapter in memo.chapters if chapter.sections):
        yield f"## {chapter.title}"
        for section in chapter.sections:
            if section.title:
                yield f"### {_escaped(section.title)}"
            yield from map(_block, section.blocks)
    if memo.reproduce:
        yield "### To reproduce"
        yield _fenced([memo.reproduce])
    if memo.study:
        yield HOW_TO_RUN_STUDY
        yield _fenced(memo.study.splitlines(), "toml")


def _fenced(lines: Sequence[str], language: str = "") -> str:
    """Return lines as a block of code, whose fence is longer than any run of backticks in them."""
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _escaped(text: str) -> str:
    """Return text escaped so that Markdown makes no emphasis, link or other markup of it."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _escaped_line(text: str) -> str:
    """Return text escaped for the start of a line, where it could also open a list or a quotation."""
    return _OPENER.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", _escaped(text.strip()))


def _block(block: Block) -> str:
    """Return one paragraph, list or table as Markdown."""
    if isinstance(block, str):
        return _escaped_line(block)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_escaped_line(item)}" for item in block.items)
    if isinstance(block, Facts):
        return "\n".join((f"- **{x.label}** " if x.label else "  - ") + _escaped_line(x.text) for x in block.items)

    def row(cells: Sequence[str], strong: bool = False) -> str:
        """Return one row of a Markdown table, in bold if it is `strong`."""
        texts = (_escaped(cell.strip()) for cell in cells)
        return "| " + " | ".join(f"**{text}**" if strong and text else text for text in texts) + " |"

    rule = row([":--" if column < block.labels else "--:" for column in range(len(block.headers))])
    return "\n".join([row(block.headers), rule, *(row(cells, i in block.marked) for i, cells in enumerate(block.rows))])
