"""A cutoff that is being tried. It has a run of its own, so that one picked by eye cannot take over the answer."""

from dataclasses import replace
from typing import Self

from stakes.app.inputs.job import Job
from stakes.app.inputs.typed_numbers import read_number
from stakes.core.numbers import exact, plain
from stakes.core.records import record
from stakes.core.results import Findings, PolicyResult
from stakes.render.answer.choices import choices, shown_policies
from stakes.render.answer.words import Words
from stakes.render.document import TextTable


@record
class Trial:
    """`job` is the answer's own, with the cutoff among its thresholds."""

    job: Job
    cutoff: float
    text: str

    @classmethod
    def of(cls, job: Job, text: str) -> Self:
        text = plain(read_number(text)[0]) if "," in text else text
        cutoff, stated = exact(text, "A cutoff"), job.keywords.get("threshold", [])
        is_new = all(exact(each, "A cutoff") != cutoff for each in stated)
        return cls(replace(job, keywords={**job.keywords, "threshold": stated + [text] * is_new}), float(cutoff), text)

    def table(self, findings: Findings, model: str | None, recommended: str | None) -> TextTable:
        """Of its run's choices, in plain words: the rule that the answer recommends, and the cutoff on the model."""
        words = Words(findings)
        table, policies = choices(words), shown_policies(words)
        rows = [i for i, x in enumerate(policies) if x.name == recommended and not cuts_at(x, self.cutoff)]
        tried = [i for i, x in enumerate(policies) if cuts_at(x, self.cutoff) and model in (None, x.model)]
        return replace(table, rows=[table.rows[i] for i in (*rows, *tried)], marked=range(len(rows), len(rows + tried)))


def cuts_at(policy: PolicyResult, cutoff: float) -> bool:
    return policy.rule == "stated" and not policy.is_saved and policy.threshold == cutoff
