"""`Answered` holds a job's result, with the memo's words, tables and charts for it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from secrets import token_hex

from markupsafe import Markup

from stakes.api.result import Result
from stakes.api.score_result import ScoreResult
from stakes.app.inputs.job import Job
from stakes.app.inputs.typed_numbers import Numbers
from stakes.app.outputs.curve import Curve
from stakes.core.results import Findings
from stakes.render.answer.whole import Answer, answer
from stakes.render.charts.gallery import gallery
from stakes.render.charts.style import Chart, NotApplicable
from stakes.render.layout.document import Section
from stakes.render.memo.chapters import APPENDIX, EVIDENCE, chapters_after_answer
from stakes.render.memo.plain import PlainMemo
from stakes.render.memo.title import title
from stakes.render.memo.try_a_case import try_a_case
from stakes.render.outline import sections_for_options
from stakes.render.wording.naming import in_plain_words

ANSWER, CURVE, MAP = "answer", "curve", "map"


@dataclass(frozen=True)
class Answered:
    """A finished job with its result. Each part of the page is made from it on first use.

    The page asks for charts and files by the random `key`, so that it can never be given those of another answer.
    """

    job: Job
    result: Result | ScoreResult
    key: str = field(default_factory=lambda: token_hex(8))
    _cases: dict[object, Markup | None] = field(default_factory=dict, compare=False)

    @property
    def is_priced(self) -> bool:
        """Whether the answer rests on one table of costs."""
        return not isinstance(self, _Unpriced)

    @property
    def backwards(self) -> list[str]:
        """The scores that rank the cases backwards."""
        return [each.column for each in self.result.exact.caveats if each.code == "auc-below-half" and each.column]

    @cached_property
    def plain(self) -> Findings:
        """The result's findings, with each policy renamed to the name that readers see in text and charts."""
        assert isinstance(self.result, Result)
        return in_plain_words(self.result.exact)

    @cached_property
    def title(self) -> str:
        """The answer's headline, as the memo has it."""
        return title(self.plain)

    @cached_property
    def opening(self) -> Answer:
        """The memo's opening section: the rule, what it saves, and how sure that is."""
        return answer(self.plain)

    def case(self, numbers: Numbers) -> Markup | None:
        """Return the HTML of the "Try a case" form, which shows the rule's decision for typed values, or None if the
        rule has none.

        `numbers` tells it which decimal mark the rest of the page uses.
        """
        key = tuple(numbers.proofs.items())
        if key not in self._cases:
            self._cases[key] = try_a_case(self.plain, numbers.proofs)
        return self._cases[key]

    @cached_property
    def curve(self) -> Curve | None:
        """The chart of cost against threshold on which a cutoff can be picked, or None if the findings have none."""
        with suppress(NotApplicable):
            return Curve.of(self.plain)
        return None

    @cached_property
    def asked_for(self) -> Sequence[Section]:
        """The sections that the user's options asked for, such as break-even points, which stand right under the
        answer.
        """
        return sections_for_options(self.plain)

    @cached_property
    def tables(self) -> Sequence[Section]:
        """The sections of the memo's evidence and appendix, except those that are shown right under the answer.

        A section without a title is joined to the one before.
        """
        tables: list[Section] = []
        chapters = (each for each in chapters_after_answer(self.plain) if each.key in (EVIDENCE, APPENDIX))
        for section in (x for each in chapters for x in each.sections):
            if section in self.asked_for:
                continue
            if section.title or not tables:
                tables.append(section)
            else:
                tables[-1] = replace(tables[-1], blocks=[*tables[-1].blocks, *section.blocks])
        return tables

    @cached_property
    def _charts_by_part(self) -> dict[str, dict[str, Chart]]:
        """The page's charts as {part: {chart id: chart}}, where a part is "answer", "evidence" or "appendix".

        Only one chart of cost against threshold is kept, the one on which a cutoff can be tried.
        """
        charts = gallery(self.plain)
        main = {ANSWER: charts.answer, MAP: charts.rule, CURVE: self.curve.chart if self.curve else None}
        by_part = {ANSWER: {place: chart for place, chart in main.items() if chart}}
        for part, listed in ((EVIDENCE, charts.evidence), (APPENDIX, charts.appendix)):
            others = (chart for chart in listed if not (self.curve and chart.is_threshold_cost))
            by_part[part] = {f"{part}-{position}": chart for position, chart in enumerate(others)}
        return by_part

    @cached_property
    def charts(self) -> dict[str, Chart]:
        """Every chart on the page, by its id, such as "curve" or "evidence-0"."""
        return {place: chart for charts in self._charts_by_part.values() for place, chart in charts.items()}

    def charts_in(self, part: str) -> list[str]:
        """Return the ids of the charts in one part of the page, "evidence" or "appendix", such as "evidence-0"."""
        return list(self._charts_by_part[part])


class _Unpriced(Answered):
    """The answer to a job that has no costs, or leaves one open. It has no rule to try a case or a cutoff on."""

    @cached_property
    def _memo(self) -> PlainMemo:
        """The memo, which the page follows."""
        return PlainMemo.of(self.plain if isinstance(self.result, Result) else self.result.exact)

    @cached_property
    def title(self) -> str:
        """The answer's headline, as the memo has it."""
        return self._memo.title

    @cached_property
    def opening(self) -> Answer:
        """The memo's opening section."""
        return self._memo.answer

    def case(self, numbers: Numbers) -> None:
        """Return no form for trying a case."""

    @cached_property
    def curve(self) -> None:
        """There is no chart of cost against threshold."""

    @cached_property
    def asked_for(self) -> Sequence[Section]:
        """The best rule at each value of an open cost."""
        return sections_for_options(self.plain) if isinstance(self.result, Result) else ()

    @cached_property
    def tables(self) -> Sequence[Section]:
        """The rest of the memo's evidence."""
        return [section for section in self._memo.evidence if section not in self.asked_for]

    @cached_property
    def _charts_by_part(self) -> dict[str, dict[str, Chart]]:
        """The first two charts as the evidence, and the rest as the appendix."""
        charts = self._memo.charts
        parts = {EVIDENCE: charts[:2], APPENDIX: charts[2:]}
        return {part: {f"{part}-{at}": chart for at, chart in enumerate(own)} for part, own in parts.items()}


def answered(job: Job, result: Result | ScoreResult) -> Answered:
    """Return a finished job with its result, as the kind of answer that it is."""
    return (Answered if isinstance(result, Result) and not result.has_open_cost else _Unpriced)(job, result)
