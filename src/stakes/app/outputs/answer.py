"""A job's answer, in the memo's words and with its charts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from secrets import token_hex

from markupsafe import Markup

from stakes.api.result import Result
from stakes.app.inputs.job import Job
from stakes.app.inputs.typed_numbers import Numbers
from stakes.app.outputs.curve import Curve
from stakes.core.results import Findings
from stakes.render.answer.whole import Answer, answer
from stakes.render.charts.gallery import gallery
from stakes.render.charts.style import Chart, NotApplicable
from stakes.render.layout.document import Section
from stakes.render.memo.chapters import APPENDIX, EVIDENCE, chapters
from stakes.render.memo.title import title
from stakes.render.memo.try_a_case import try_a_case
from stakes.render.outline import asked_for
from stakes.render.wording.naming import in_plain_words

ANSWER, CURVE, MAP = "answer", "curve", "map"


@dataclass(frozen=True)
class Answered:
    """The page asks for charts and files by `key`, so that it can never be given those of another answer."""

    job: Job
    result: Result
    key: str = field(default_factory=lambda: token_hex(8))
    _cases: dict[object, Markup | None] = field(default_factory=dict, compare=False)

    @cached_property
    def plain(self) -> Findings:
        return in_plain_words(self.result.exact)

    @cached_property
    def title(self) -> str:
        return title(self.plain)

    @cached_property
    def opening(self) -> Answer:
        return answer(self.plain)

    def case(self, numbers: Numbers) -> Markup | None:
        """The box "Try a case", which reads a number as the page's other boxes do."""
        key = tuple(numbers.proofs.items())
        if key not in self._cases:
            self._cases[key] = try_a_case(self.plain, numbers.proofs)
        return self._cases[key]

    @cached_property
    def curve(self) -> Curve | None:
        with suppress(NotApplicable):
            return Curve.of(self.plain)
        return None

    @cached_property
    def asked_for(self) -> Sequence[Section]:
        return asked_for(self.plain)

    @cached_property
    def tables(self) -> Sequence[Section]:
        """The rest of the memo. One without a title continues the one before."""
        tables: list[Section] = []
        for section in (x for each in chapters(self.plain) if each.key in (EVIDENCE, APPENDIX) for x in each.sections):
            if section in self.asked_for:
                continue
            if section.title or not tables:
                tables.append(section)
            else:
                tables[-1] = replace(tables[-1], blocks=[*tables[-1].blocks, *section.blocks])
        return tables

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """By their place on the page. Other charts of cost against threshold are left out, as only one can be tried."""
        charts = gallery(self.plain)
        placed = {ANSWER: charts.answer, MAP: charts.rule, CURVE: self.curve.chart if self.curve else None}
        for part, listed in ((EVIDENCE, charts.evidence), (APPENDIX, charts.appendix)):
            others = (chart for chart in listed if not (self.curve and chart.note == self.curve.chart.note))
            placed |= {f"{part}-{position}": chart for position, chart in enumerate(others)}
        return {place: chart for place, chart in placed.items() if chart}

    def charts_in(self, part: str) -> list[str]:
        return [place for place in self.charts if place.startswith(f"{part}-")]
