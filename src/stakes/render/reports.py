"""This module writes the decision memo, in the format that the file's name asks for."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.results import Findings, ModelResult
from stakes.io.writing.atomic import replacing
from stakes.render.wording.naming import in_plain_words


def write_report(findings: Findings, path: str | PathLike[str]) -> None:
    """Write the memo to `path` as HTML, a workbook or Markdown, without any group small enough to reveal a case."""
    # A report is sent on, so it shows only the steps, tenths and segments that are large enough to hide single cases.
    models = tuple(map(_without_small_groups, findings.models))
    segments = (*(each for each in findings.segments if not each.small), *findings.pooled_segments)
    drift = (*(row for row in findings.drift if not row.small), *findings.pooled_drift)
    shown = replace(findings, models=models, segments=segments, drift=drift)
    content = _content(in_plain_words(shown), Path(path))
    with replacing(path) as draft:
        draft.write_bytes(content)


def _without_small_groups(model: ModelResult) -> ModelResult:
    """Return the model's result without the rows of its cutoff table that could reveal single cases.

    Its gains table is dropped whole if any decile is that small.
    """
    # A hidden tenth could be worked out from the other nine, so all are left out if one is small.
    gains = () if any(each.small for each in model.gains) else model.gains
    return replace(model, cutoffs=tuple(row for row in model.cutoffs if row in model.curve), gains=gains)


def _content(findings: Findings, path: Path) -> bytes:
    """Return the bytes of the report in the format of the path's suffix, importing only that format's libraries."""
    match path.suffix.lower():
        case ".html":
            from stakes.render.memo.page import as_page

            return as_page(findings).encode()
        case ".xlsx":
            from stakes.render.workbook.book import as_workbook

            return as_workbook(findings)
        case ".md":
            from stakes.render.memo.markdown import as_markdown

            return as_markdown(findings).encode()
    raise StakesError(f"{Arg.REPORT.given(path)} must end in .html, .xlsx or .md.")
