"""With a saved policy and a file of cases, the page can also run `monitor`, which goes by period.

That is apart from the answer, since it takes cases whose outcomes have yet to come, and the answer does not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stakes.api.monitoring import MonitorResult, monitor
from stakes.api.options.commands import TAKES
from stakes.api.study.study import Study
from stakes.app.inputs.boxes import plain_choices
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.settings import Fold, Offer, Settings, values_of
from stakes.app.inputs.steps import Inputs
from stakes.app.inputs.study_form import OF_REVIEW, REVIEW_PREFIX
from stakes.render.layout.document import Section
from stakes.render.monitoring.tables import outline

REVIEW = "review"
_IN_FRONT = ("date", "every", "matures")
# These say how to read the cases, and are taken from the first steps.
_SHARED = [each.keyword for each in TAKES["monitor"].options if each.keyword not in OF_REVIEW and not each.is_output]


@dataclass(frozen=True)
class Reviewed:
    """This is the result of `monitor` for a `request`, by which to tell when it is out of date."""

    request: object
    result: MonitorResult

    @property
    def sections(self) -> Sequence[Section]:
        """The verdict, the advice and the table of periods."""
        return outline(self.result)

    def page(self) -> bytes:
        """Return the page for a review, with each measure over time."""
        from stakes.render.monitoring.page import as_page

        return as_page(self.result).encode()


class Review:
    """These are the boxes for monitoring the page's one saved policy on its cases."""

    def __init__(self, inputs: Inputs, policy: str) -> None:
        """Read the options from the form."""
        assert inputs.cases
        choices = {"every": plain_choices(["day", "week", "month"]), "per": inputs.cases.choices()["per"]}
        offer = Offer(inputs.cases.names, inputs.grid.actions if inputs.grid else {}, choices)
        # Actions are typed, since the table that lists them needs outcomes, which the file may lack.
        options = OF_REVIEW | {"seen": OF_REVIEW["seen"]._replace(metavar="NAME")}
        self.settings = Settings(inputs.form, Remarks(), offer, REVIEW_PREFIX).of(options)
        shared = {name: value for name, value in values_of(inputs.settings).items() if name in _SHARED}
        self._keywords: Mapping[str, Any] = {"date": None, **shared, **values_of(self.settings)}
        self._files = policy, inputs.file.value

    @classmethod
    def of(cls, inputs: Inputs | None) -> "Review | None":
        """Return the review, or None unless there are single cases and just one saved policy."""
        policies = inputs.settings["policy"].given if inputs and inputs.cases and not inputs.cases.bands else []
        return cls(inputs, policies[0]) if inputs and len(policies) == 1 else None

    @property
    def in_front(self) -> Sequence[object]:
        """The options that every review needs."""
        return [self.settings[name] for name in _IN_FRONT]

    @property
    def fold(self) -> Fold:
        """The collapsible section with the other options."""
        return Fold("Audits, overruling and segments", [x for key, x in self.settings.items() if key not in _IN_FRONT])

    @property
    def request(self) -> object:
        """All that the result depends on."""
        return self._keywords, [(path, stamp(path)) for path in (*self._files, self._keywords.get("outcomes", ""))]

    @property
    def study(self) -> Study:
        """The review as a study, with the paths at which the app reads its files."""
        policy, cases = self._files
        return Study.of("monitor", {**self._keywords, "policy": policy, "cases": cases})

    def run(self) -> Reviewed:
        """Run `monitor`."""
        return Reviewed(self.request, monitor(*self._files, **self._keywords))
