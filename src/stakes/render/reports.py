"""This module writes the decision memo, in the format that the file's name asks for."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.results import Findings, ModelResult, ScoreFindings
from stakes.io.writing.atomic import replacing
from stakes.render.layout.document import Section
from stakes.render.memo.chapters import memo_text
from stakes.render.wording.naming import in_plain_words


def write_report(findings: Findings | ScoreFindings, path: str | PathLike[str], added: Sequence[Section] = ()) -> None:
    """Write the memo to `path` as HTML, a workbook or Markdown, without any group small enough to reveal a case.

    The HTML page has a chapter for each `added` section, such as the app's comparison with a pinned answer.
    """
    if Path(path).suffix.lower() not in (".html", ".xlsx", ".md"):
        raise StakesError(f"{Arg.REPORT.given(Path(path))} must end in .html, .xlsx or .md.")
    content = _content(
        findings if isinstance(findings, ScoreFindings) else _to_send(findings), Path(path).suffix.lower(), added
    )
    with replacing(path) as draft:
        draft.write_bytes(content)


def _to_send(findings: Findings) -> Findings:
    """Return the findings with only the steps, tenths and segments that are large enough to hide single cases."""
    models = tuple(map(_without_small_groups, findings.models))
    segments = (*(each for each in findings.segments if not each.small), *findings.pooled_segments)
    drift = (*(row for row in findings.drift if not row.small), *findings.pooled_drift)
    return in_plain_words(replace(findings, models=models, segments=segments, drift=drift))


def _without_small_groups(model: ModelResult) -> ModelResult:
    """Return the model's result without the rows of its cutoff table that could reveal single cases.

    Its gains table is dropped whole if any decile is that small.
    """
    # A hidden tenth could be worked out from the other nine, so all are left out if one is small.
    gains = () if any(each.small for each in model.gains) else model.gains
    return replace(model, cutoffs=tuple(row for row in model.cutoffs if row in model.curve), gains=gains)


def _content(findings: Findings | ScoreFindings, suffix: str, added: Sequence[Section]) -> bytes:
    """Return the bytes of the report in the format of a file's suffix, importing only that format's libraries."""
    from stakes.render.memo.plain import PlainMemo

    priced = findings if isinstance(findings, Findings) and not findings.has_open_cost else None
    if suffix == ".html" and priced:
        from stakes.render.memo.page import as_page

        return as_page(priced, added).encode()
    if suffix == ".html":
        return PlainMemo.of(findings).as_page(added).encode()
    text = memo_text(priced) if priced else PlainMemo.of(findings).text
    if suffix == ".xlsx":
        from stakes.render.workbook.book import as_workbook

        return as_workbook(text, priced)
    from stakes.render.memo.markdown import as_markdown

    return as_markdown(text).encode()
