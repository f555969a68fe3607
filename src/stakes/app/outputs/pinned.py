"""A scenario that was pinned, side by side with the present one."""

from collections.abc import Mapping
from typing import Self

from stakes.app.outputs.answer import Answered
from stakes.core.records import record
from stakes.render.document import TextTable


@record
class Scenario:
    """Only its words are kept. No difference is worked out: two scenarios may not even have the same unit."""

    key: str
    inputs: Mapping[str, str]
    said: Mapping[str, str]

    @classmethod
    def of(cls, answered: Answered, inputs: Mapping[str, str]) -> Self:
        opening = answered.opening
        said = {"Warning": " ".join(opening.warnings), "Rule": " ".join(opening.action)}
        if cuts := opening.cuts:
            said[cuts.headers[0]] = " | ".join(cuts.headers[1:])
            said |= {label: " | ".join(cells) for label, *cells in cuts.rows}
        facts = opening.facts.items if opening.facts else ()
        said |= {label: text for label, text in facts if label and label != "Holds"}
        return cls(answered.key, inputs, said | {"Basis": opening.basis or ""})

    def beside(self, now: Self) -> TextTable:
        """The inputs that differ come first, and are marked."""
        changed = [row for row in _paired(self.inputs, now.inputs) if row[1] != row[2]]
        said = [row for row in _paired(self.said, now.said) if row[0] != "Basis" or row[1] != row[2]]
        return TextTable(["", "Pinned", "Now"], [*changed, *said], labels=3, marked=range(len(changed)))


def _paired(old: Mapping[str, str], new: Mapping[str, str]) -> list[list[str]]:
    labels = (label for label in {**old, **new} if old.get(label) or new.get(label))
    return [[label, old.get(label) or "-", new.get(label) or "-"] for label in labels]
