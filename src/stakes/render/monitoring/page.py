"""This module writes the findings of `monitor` as one HTML page that needs no network, for a periodic review."""

from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

from jinja2 import FunctionLoader
from markupsafe import Markup

from stakes.core import limits
from stakes.core.numbers import figure
from stakes.core.results.monitoring import MonitorFindings
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.version import __version__
from stakes.core.words import capital, counted
from stakes.render.charts.gallery import as_svg
from stakes.render.layout.document import Block, Bullets, Section, TextTable
from stakes.render.memo.page import block_markup, csp_hash
from stakes.render.memo.templates import asset, environment
from stakes.render.monitoring.answer import MonitorAnswer, periods_in_words
from stakes.render.monitoring.charts import charts
from stakes.render.monitoring.tables import Row, before_outcomes, further, segments_by_column, table_of, with_outcomes

_STYLES = ("page.css", "answer.css", "monitoring.css")


def as_page(findings: MonitorFindings) -> str:
    """Return the page: the verdict, each measure over time, the segments, and where the figures come from."""
    answer, style = MonitorAnswer(findings), "\n".join(map(asset, _STYLES))
    when = periods_in_words(findings.overall.first, findings.overall.last)
    by_segment = [
        Section(f"By {column}, {when}", [*_tables(answer, column, [*segments]), _ON_SEGMENTS])
        for column, segments in segments_by_column(findings).items()
    ]
    by_period = [*_tables(answer, capital(findings.every), [*findings.periods]), *filter(None, [answer.basis])]
    page = (
        environment(FunctionLoader(asset))
        .get_template("monitoring.html")
        .render(
            answer=answer,
            inputs=[PurePath(source.name).name for source in findings.sources],
            charts=charts(answer),
            image=lambda chart: b64encode(as_svg(chart).encode()).decode(),
            sections=[Section(f"By {findings.every}", by_period), *by_segment, _sources(answer)],
            block=partial(block_markup, most_rows=max(limits.PERIODS, limits.SEGMENTS)),
            reproduce=findings.reproduce,
            study=findings.study,
            version=__version__,
            style=Markup(style),
            style_hash=Markup(csp_hash(style)),
        )
    )
    return page.lstrip()


_ON_SEGMENTS = (
    "The promise is for all the cases, so compare a segment with its own prediction. Segments set off no alarms."
)


def _tables(answer: MonitorAnswer, heading: str, rows: list[Row]) -> Iterator[Block]:
    """Yield the tables of some periods or segments, without those so small that a case could be read off them."""
    shown, findings = [row for row in rows if not row.small], answer.findings
    for columns in (before_outcomes(answer) | with_outcomes(answer), further(answer)):
        if len((table := table_of(findings, heading, shown, columns)).headers) > 1:
            yield table
    remarks = [f"{capital(answer.voice.noun)}s are per case."]
    if len(shown) < len(rows):
        remarks.append(f"Left out: {len(rows) - len(shown):,} with fewer than {HIDDEN_AMONG} cases.")
    yield " ".join(remarks)


def _sources(answer: MonitorAnswer) -> Section:
    """Return the section on the rule, its promise, the inputs and the method."""
    findings, voice = answer.findings, answer.voice
    policy, promise = findings.policy, findings.policy.promise
    inputs = TextTable(
        ["Input", "SHA-256", "Rows used", "Rows dropped"],
        [[x.name, x.sha256 or "-", figure(x.rows), figure(x.dropped)] for x in findings.sources],
        labels=2,
    )
    method = [
        "The prediction gives each case the rate of outcomes that such cases had when the rule was made, going by the "
        "score and the action.",
        "The PSI compares the scores' spread over ten bands, which each held about a tenth of the cases then.",
        f"An alarm needs a change, over the latest {findings.every} or a run of them, that is both well beyond chance "
        f"and large enough to matter. One {findings.every} outside its interval is not enough, since that is bound to "
        "happen now and then.",
    ]
    return Section(
        "Where the figures come from",
        [
            f"The rule: {policy.in_words}.",
            f"Its promise is a {voice.noun} of {voice.with_unit(voice.value(promise.cost_per_case))} a case, measured "
            f"on {promise.date} on {counted(promise.cases, 'case')} of {PurePath(promise.source).name}. Every "
            "cost here "
            "is worked out from the same table of costs.",
            inputs,
            Bullets(method),
        ],
    )
