"""For a table with a row for each band of scores, the page's first step asks which columns count the cases."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from stakes.app.inputs import survey
from stakes.app.inputs.boxes import Box, menu, plain_choices, text_box
from stakes.app.inputs.form import Form
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.wording import label_of
from stakes.core import limits
from stakes.core.costs import NEGATIVE, POSITIVE
from stakes.core.errors import StakesError
from stakes.core.labels import label_key, name_key
from stakes.io.reading.glance import Kind
from stakes.io.reading.options import ReadOptions

BANDS = "bands"
# The options that this step asks for in its own way.
COUNTED_BY = ("frequency", "events", "event_rate")
_BAND = re.compile(r"band|decile|bucket|\bbin|range|grade")


def holds_bands(path: str) -> bool:
    """Return whether a file seems to be a table of bands: it is short, names bands, and has no column of outcomes."""
    with suppress(StakesError):
        look = survey.survey(path, ReadOptions()).glance
        names_bands = any(_BAND.search(name_key(column.name)) for column in look.columns)
        return look.rows <= limits.BANDS and names_bands and all(x.kind != Kind.TWO_VALUES for x in look.columns)
    return False


@dataclass(frozen=True)
class BandQuestions:
    """These are the menus of the columns that count cases and positives, and the boxes that name the two outcomes."""

    counts: Sequence[Box]
    positive: Box
    negative: Box

    @classmethod
    def of(cls, form: Form, columns: Sequence[str], remarks: Remarks) -> "BandQuestions":
        """Read the boxes from the form, and record in `remarks` what is still missing or wrong."""
        counts = [menu(form, name, label_of(name), plain_choices(columns)) for name in COUNTED_BY]
        positive = text_box(form, "positive-name", "Call the positives", placeholder=POSITIVE)
        negative = text_box(form, "negative-name", "Call the others", placeholder=NEGATIVE)
        questions = cls(counts, positive, negative)
        frequency, events, event_rate = (box.value for box in counts)
        if not frequency:
            remarks.needs["frequency"] = "Pick the column of each row's cases."
        if not (events or event_rate):
            remarks.needs["events"] = "Pick the column of each row's positives, or of their share."
        elif events and event_rate:
            remarks.problems["event_rate"] = "Pick the positives or their share, not both."
        if len(set(map(label_key, questions.outcomes))) == 1:
            remarks.problems[negative.name] = "The two outcomes need different names."
        return questions

    @property
    def outcomes(self) -> list[str]:
        """The names of the two outcomes, with the one that the table counts first."""
        return [self.positive.text or POSITIVE, self.negative.text or NEGATIVE]

    @property
    def picked(self) -> dict[str, str]:
        """The columns that have been picked, by the keyword of their option."""
        return {box.name: box.value for box in self.counts if box.value}
