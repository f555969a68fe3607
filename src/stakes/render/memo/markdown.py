"""The memo as GitHub-flavoured Markdown, for a ticket or a pull request."""

import re
from collections.abc import Iterator, Sequence

from stakes.core.results import Findings
from stakes.render.layout.document import Block, Bullets, Facts
from stakes.render.layout.terminal import printable
from stakes.render.memo.chapters import chapters
from stakes.render.memo.title import title

# Marks that mean something anywhere, underscores that could open emphasis, and what turns into a link.
_MARKUP = re.compile(r"[\\`*\[\]<|~$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_OPENER = re.compile(r"^(?:[-+>=]|[0-9]+[.)](?= |$))")


def as_markdown(findings: Findings) -> str:
    return "\n\n".join(_parts(findings)) + "\n"


def _parts(findings: Findings) -> Iterator[str]:
    yield f"# {_inline(title(findings))}"
    for chapter in (chapter for chapter in chapters(findings) if chapter.sections):
        yield f"## {chapter.title}"
        for section in chapter.sections:
            if section.title:
                yield f"### {_inline(section.title)}"
            yield from map(_block, section.blocks)
    if findings.reproduce:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", findings.reproduce))])
        yield "### To reproduce"
        yield f"{fence}\n{printable(findings.reproduce)}\n{fence}"


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _line(text: str) -> str:
    return _OPENER.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", _inline(text.strip()))


def _block(block: Block) -> str:
    if isinstance(block, str):
        return _line(block)
    if isinstance(block, Bullets):
        return "\n".join(f"- {_line(item)}" for item in block.items)
    if isinstance(block, Facts):
        return "\n".join((f"- **{label}** " if label else "  - ") + _line(text) for label, text in block.items)

    def row(cells: Sequence[str], strong: bool = False) -> str:
        texts = (_inline(cell.strip()) for cell in cells)
        return "| " + " | ".join(f"**{text}**" if strong and text else text for text in texts) + " |"

    rule = row([":--" if column < block.labels else "--:" for column in range(len(block.headers))])
    return "\n".join([row(block.headers), rule, *(row(cells, i in block.marked) for i, cells in enumerate(block.rows))])
