"""A cutoff that is being tried. It has a run of its own, so the answer stays as it is until the cutoff is used."""

from dataclasses import replace
from typing import Self

from stakes.app.inputs.choice import BY_EYE, cut_at, is_among
from stakes.app.inputs.job import Job
from stakes.core.numbers import plain
from stakes.core.records import record
from stakes.core.results import Findings
from stakes.render.answer.choices import choices, shown_policies
from stakes.render.answer.words import Words
from stakes.render.document import TextTable


@record
class Trial:
    """`job` is the answer's own, with the cutoff among those that were picked by eye."""

    job: Job
    cutoff: float

    @classmethod
    def of(cls, job: Job, cutoff: float) -> Self:
        by_eye = job.keywords.get(BY_EYE, [])
        if is_among(cutoff, [*job.keywords.get("threshold", []), *by_eye]):
            return cls(job, cutoff)
        return cls(replace(job, keywords={**job.keywords, BY_EYE: [*by_eye, plain(cutoff)]}), cutoff)

    def table(self, findings: Findings, model: str) -> TextTable:
        """Of its run's choices, in plain words: the rule in use, the recommended one, and the cutoff on the model."""
        words = Words(findings)
        table, policies = choices(words), shown_policies(words)
        tried = [i for i, x in enumerate(policies) if x.is_called(cut_at(model, self.cutoff))]
        rows = [
            i for i, x in enumerate(policies) if x.name in (findings.described, findings.recommended) and i not in tried
        ]
        return replace(table, rows=[table.rows[i] for i in (*rows, *tried)], marked=range(len(rows), len(rows + tried)))
