"""With more than two outcomes, the page's first step asks which column holds the probability of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.app.inputs import survey
from stakes.app.inputs.boxes import Box, Choice, one_of, plain_choices
from stakes.app.inputs.form import Form, tag
from stakes.app.inputs.remarks import Remarks
from stakes.core.errors import quoted
from stakes.core.labels import label_key, name_key

CHANCES = "chances"


@dataclass(frozen=True)
class Chances:
    """The menus that pick a column of probabilities for each outcome.

    `evaluate` finds such columns by a pattern in their names, so columns that share none are read under new names.

    Attributes:
        menus: The menu of each outcome.
        columns: All the columns of the file.
    """

    menus: dict[str, Box]
    columns: Sequence[str]

    @classmethod
    def of(cls, form: Form, outcomes: Sequence[str], columns: Sequence[str], remarks: Remarks) -> "Chances":
        """Read the menus from the form, and record in `remarks` any that is missing or repeats another."""
        choices = [Choice("", "Pick a column"), *plain_choices(x for x in columns if x != form["actual"])]
        menus = {
            y: one_of(form, f"{CHANCES}.{tag(label_key(y))}", f"Probability of {y}", choices, "menu") for y in outcomes
        }
        picked = [box.value for box in menus.values() if box.value]
        if twice := next((column for column in picked if picked.count(column) > 1), None):
            remarks.problems[CHANCES] = f"{quoted(twice)} is picked for two outcomes. Each needs a column of its own."
        elif 0 < len(picked) < len(menus):
            remarks.needs[CHANCES] = "Pick a column of probabilities for every outcome."
        return cls(menus, columns)

    @property
    def likely(self) -> dict[str, list[str]]:
        """By pattern, such as `p_{}`, each set of columns that is named after the outcomes, in their order."""
        by_key, outcomes = {name_key(column): column for column in self.columns}, list(self.menus)
        patterns = survey.templates(list(self.columns), outcomes)
        return {each: [by_key[name_key(each.replace("{}", y))] for y in outcomes] for each in patterns}

    def picks_for(self, pattern: str) -> dict[str, str]:
        """Return the values that set the menus to one of the `likely` sets of columns, or none for another pattern."""
        return {box.name: x for box, x in zip(self.menus.values(), self.likely.get(pattern, ()), strict=False)}

    @property
    def pattern(self) -> str | None:
        """The pattern that names the picked columns, once they have any new names. None until all are picked."""
        picked = [box.value for box in self.menus.values()]
        if not all(picked):
            return None
        own, taken = "chance of {}", set(map(name_key, self.columns))
        while any(name_key(own.replace("{}", y)) in taken for y in self.menus):
            own = f"picked {own}"
        return next((each for each, columns in self.likely.items() if columns == picked), own)

    @property
    def new_names(self) -> dict[str, str]:
        """The name under which each picked column is read, if they share no pattern."""
        if (pattern := self.pattern) is None or pattern in self.likely:
            return {}
        return {box.value: pattern.replace("{}", y) for y, box in self.menus.items()}

    def keywords(self, patterns: Sequence[str], renames: Sequence[str]) -> dict[str, list[str]]:
        """Return the arguments `probabilities` and `rename`, from the picks and from what was typed for those two."""
        if self.pattern is None:
            return {}
        # A column that the user has renamed goes straight from its name in the file to its last one.
        sources = {name_key(new): old for old, _, new in (each.rpartition("=") for each in renames)}
        replaced = set(map(name_key, self.new_names))
        kept = [each for each in renames if name_key(each.rpartition("=")[2]) not in replaced]
        added = [f"{sources.get(name_key(old), old)}={new}" for old, new in self.new_names.items()]
        found = {"probabilities": list(dict.fromkeys([self.pattern, *patterns])), "rename": [*kept, *added]}
        return {keyword: values for keyword, values in found.items() if values}
