"""A plain memo is for an answer that rests on no one table of costs, and so has nothing for a reader to price again."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from jinja2 import FunctionLoader
from markupsafe import Markup

from stakes.core.numbers import figure
from stakes.core.results import Findings, ScoreFindings
from stakes.core.version import __version__
from stakes.render.answer.ratios import RatioAnswer
from stakes.render.answer.whole import Answer, answer_to_send
from stakes.render.layout.document import Section, TextTable
from stakes.render.memo.chapters import ANSWER, EVIDENCE, SOURCES, Chapter, MemoText, added_chapters
from stakes.render.memo.templates import asset, environment
from stakes.render.memo.title import title
from stakes.render.outline import sections_for_options
from stakes.render.sections.audit import costs_section
from stakes.render.without_costs import evidence, for_report

if TYPE_CHECKING:
    from stakes.render.charts.style import Chart

_STYLES = ("page.css", "answer.css")
_MOST_ROWS = 1_001


@dataclass(frozen=True)
class PlainMemo:
    """This is an answer with its evidence and its sources, for any format to lay out."""

    findings: Findings | ScoreFindings
    title: str
    answer: Answer
    evidence: Sequence[Section]

    @classmethod
    def of(cls, findings: Findings | ScoreFindings) -> "PlainMemo":
        """Return the memo of a run without costs, or of one that leaves a cost open."""
        if isinstance(findings, ScoreFindings):
            answer = RatioAnswer(findings)
            return cls(findings, answer.title, answer.whole, evidence(for_report(findings)))
        sections = [*sections_for_options(findings), costs_section(findings.costs)]
        return cls(findings, title(findings), answer_to_send(findings), sections)

    @property
    def text(self) -> MemoText:
        """The memo without its charts, from the answer to the inputs."""
        rows = [[x.name, x.sha256 or "-", figure(x.rows), figure(x.dropped)] for x in self.findings.sources]
        inputs = TextTable(["Input", "SHA-256", "Rows used", "Rows dropped"], rows, labels=2)
        chapters = [
            Chapter(ANSWER, "The answer", self.answer.sections()),
            Chapter(EVIDENCE, "The evidence", self.evidence),
            Chapter(SOURCES, "Where the figures come from", [Section("", [inputs])]),
        ]
        return MemoText(self.title, chapters, self.findings.reproduce, self.findings.study)

    @property
    def charts(self) -> list["Chart"]:
        """The charts of the evidence."""
        from stakes.render.charts.gallery import open_cost_charts, score_charts

        findings = self.findings
        return score_charts(findings) if isinstance(findings, ScoreFindings) else open_cost_charts(findings)

    def as_page(self, added: Sequence[Section] = ()) -> str:
        """Return the memo as one HTML page, without any script."""
        from stakes.render.charts.gallery import as_svg
        from stakes.render.memo.page import block_markup, csp_hash

        findings, text, style = self.findings, self.text, "\n".join(map(asset, _STYLES))
        page = (
            environment(FunctionLoader(asset))
            .get_template("plain.html")
            .render(
                memo=replace(text, chapters=[*text.chapters[:-1], *added_chapters(added), text.chapters[-1]]),
                answer=self.answer,
                charts=self.charts,
                inputs=[PurePath(source.name).name for source in findings.sources if source.sha256],
                image=lambda chart: b64encode(as_svg(chart).encode()).decode(),
                block=partial(block_markup, most_rows=_MOST_ROWS),
                version=__version__,
                style=Markup(style),
                style_hash=Markup(csp_hash(style)),
            )
        )
        return page.lstrip()
