"""The decision memo, written in the format that the file's name asks for."""

from os import PathLike
from pathlib import Path

from stakes.core.errors import StakesError
from stakes.core.results import Findings
from stakes.data.atomic import replacing


def write_report(findings: Findings, path: str | PathLike[str]) -> None:
    content = _content(findings, Path(path))
    with replacing(path) as draft:
        draft.write_bytes(content)


def _content(findings: Findings, path: Path) -> bytes:
    """Each format loads only its own libraries."""
    match path.suffix.lower():
        case ".html":
            from stakes.render.memo.page import as_page

            return as_page(findings).encode()
        case ".xlsx":
            from stakes.render.workbook.book import as_workbook

            return as_workbook(findings)
        case ".md":
            from stakes.render.markdown import as_markdown

            return as_markdown(findings).encode()
    raise StakesError(f"--report {path} must end in .html, .xlsx or .md.")
