"""This module types a study into the page's form, as a user would, so that the form gives the study's job again."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from stakes.api.arguments import as_list
from stakes.api.options.common import Reading
from stakes.api.options.costs import CostOptions
from stakes.api.options.evaluation import RowChoice
from stakes.api.options.monitoring import Decisions, Outcomes, Periods
from stakes.api.options.per_action import named_values
from stakes.api.policy import load_policy
from stakes.api.stated_costs import costs_of
from stakes.api.study.study import Study
from stakes.app.inputs import costs_file, folder
from stakes.app.inputs.bands import BANDS, COUNTED_BY
from stakes.app.inputs.cases import CASES, score_box
from stakes.app.inputs.choice import BY_EYE, CHOOSE, cut_at, is_among
from stakes.app.inputs.counts import pastes
from stakes.app.inputs.form import Form
from stakes.app.inputs.grid import cell_box
from stakes.app.inputs.purposes import PURPOSE, purpose_with
from stakes.app.inputs.settings import ROW, UNNAMED
from stakes.app.inputs.steps import OPTIONS, Inputs
from stakes.app.inputs.typed_formulas import as_typed
from stakes.app.inputs.typed_numbers import is_number, unambiguous
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.labels import find_label, name_key, obvious_positive
from stakes.core.numbers import as_threshold, plain
from stakes.io.tables.given_counts import parse_counts

# The options that `monitor` has boxes of its own for, and the start of those boxes' names.
OF_REVIEW, REVIEW_PREFIX = Periods.declared() | Outcomes.declared() | Decisions.declared(), "watch-"
# The first step depends on these, so they are typed before it.
_OF_READING = (*Reading.declared(), *RowChoice.declared(), "counts_rows")
_FIRST_STEP = ("actual", "positive", "score", "lower_is_positive", *COUNTED_BY[1:])
_ON_THE_PAGE = {CASES, "counts", "counts_rows", CHOOSE, BY_EYE, *OPTIONS, *_FIRST_STEP, *CostOptions.declared()}


def left_out(study: Study) -> list[str]:
    """Return those of a study's keys that the page has no box for."""
    own = OF_REVIEW if study.command == "monitor" else {}
    return [name for name in study.values if name not in _ON_THE_PAGE and name not in own]


def type_study(form: Form, study: Study) -> None:
    """Fill an empty form from a study, whose files are at hand. Raise for bad costs."""
    typist = _Typist(form, study.keywords)
    if study.command == "monitor":
        typist.type_review()
    costs: CostTable | None = costs_of(CostOptions.from_keywords(study.keywords), study.keywords.get("vary", ()))
    if study.command != "compare" and (policies := as_list(study.keywords.get("policy"))):
        costs = typist.take_defaults(policies[0], costs)
    typist.list_todays_cutoff()
    typist.bring(study.command, costs)
    typist.type_options(_OF_READING, {})
    typist.pick_outcome()
    if costs:
        typist.state(costs)
    grid = Inputs(form).grid
    typist.type_options([name for name in OPTIONS if name not in _OF_READING], grid.actions if grid else {})
    typist.choose()


class _Typist:
    """A typist puts the values of one study into the boxes of a form."""

    def __init__(self, form: Form, keywords: Mapping[str, object]) -> None:
        self._form, self._keywords = form, dict(keywords)

    def _texts(self, keyword: str) -> list[str]:
        """Return the values of an option as texts. A flag that is set is "yes"."""
        return ["yes" if each is True else str(each) for each in as_list(self._keywords.get(keyword))]

    def type_review(self) -> None:
        """Type the options of `monitor` into the review's boxes.

        The answer gets the policy, the outcome and any trust.
        """
        for keyword, option in OF_REVIEW.items():
            for line, text in enumerate(self._texts(keyword)):
                self._form.values[REVIEW_PREFIX + (f"{keyword}.{line}" if option.is_repeatable else keyword)] = text
            if keyword not in ("actual", "trust"):
                self._keywords.pop(keyword, None)

    def take_defaults(self, policy: str, costs: CostTable | None) -> CostTable:
        """Take the outcome from a saved policy where the study names none, and return the costs to use."""
        saved = load_policy(policy)
        if not any(name in self._keywords for name in COUNTED_BY[1:]):
            self._keywords.setdefault("actual", saved.actual)
        if saved.positive is not None:
            self._keywords.setdefault("positive", saved.costs.outcomes[saved.positive])
        # The page would not know the labels that the policy reads the outcome as.
        own = {name_key(text.partition(":")[0]) for text in self._texts("map")}
        of_outcome = [x for x in saved.maps if name_key(x.column) in {name_key(saved.actual)} - own]
        self._keywords["map"] = [*self._texts("map"), *map(str, of_outcome)]
        return costs or saved.costs

    def list_todays_cutoff(self) -> None:
        """Put today's threshold among the cutoffs to compare, where the page's menu looks for it."""
        [current] = self._texts("current") or [""]
        cutoff, scores = (
            as_threshold(current.rpartition("@")[2]),
            [*self._texts("score"), *self._texts("lower_is_positive")],
        )
        if cutoff is None or self._texts("policy") or self._texts("decision"):
            return
        if not is_among(cutoff, self._texts("threshold")):
            self._keywords["threshold"] = [*self._texts("threshold"), plain(cutoff)]
        if len(scores) == 1:
            self._keywords["current"] = cut_at(scores[0], cutoff)

    def bring(self, command: str, costs: CostTable | None) -> None:
        """Take the cases, or the counts. Typed counts, and several files of them, become pasted matrices."""
        form, files = self._form, self._texts(CASES)
        is_bands = any(name in self._keywords for name in COUNTED_BY[1:])
        form.values["holds"] = "counts" if command == "compare" else BANDS if is_bands else "cases"
        typed = self._texts("counts")
        if len(files) == 1 and not typed:
            form.source, form.files[CASES] = "file", files[0]
        else:
            tables = [(path.stem, _text_of(path)) for path in map(Path, files)]
            tables += [("counts", _table_of_counts(typed))] if typed else []
            form.source, form.matrices = "paste", len(tables)
            for paste, (name, text) in zip(pastes(form), tables, strict=True):
                form.values |= {paste.text.name: text, paste.model.name: name}
            for paste in pastes(form):
                folder.write(form, paste.text.name, paste.file_name, paste.text.value.encode())
        if is_bands:
            [positive] = self._texts("positive") or ["1"]
            named = costs.outcomes if costs and not costs.has_placeholder_outcomes else ()
            others = [y for y in named if find_label(y, [positive]) is None]
            negative = others[0] if others else "0" if positive == "1" else f"not {positive}"
            form.values |= {"positive-name": positive, "negative-name": negative}

    def pick_outcome(self) -> None:
        """Pick the columns of the outcome and of the scores, and the positive label, as the file spells them."""
        form, first = self._form, Inputs(self._form).cases
        columns = {name_key(name): name for name in (first.names if first else ())}
        for keyword in ("actual", *COUNTED_BY):
            for name in self._texts(keyword):
                form.values[keyword] = columns.get(name_key(name), name)
        if box := Inputs(form).first.positive:
            labels, stated = [each.value for each in box.choices], self._texts("positive")
            position = find_label(stated[0], labels) if stated else obvious_positive(labels)
            form.values["positive"] = "" if position is None else labels[position]
        for direction in ("score", "lower_is_positive"):
            form.values |= {score_box(form, column): direction for column in self._texts(direction)}

    def state(self, costs: CostTable) -> None:
        """Fill the table of stakes. An error's cost that is left open stays an empty cell."""
        form, outcomes = self._form, Inputs(self._form).first.outcomes
        is_open = [name for name, each in costs.parameters.items() if costs.shorthand and each.value is None]
        if costs.has_placeholder_outcomes and len(outcomes) == 2:
            costs = replace(costs, outcomes=tuple(outcomes))
        parameters = {name: each for name, each in costs.parameters.items() if name not in is_open}
        form.values[PURPOSE] = purpose_with(costs.actions)
        costs_file.fill(form, replace(costs, parameters=parameters), {})
        for a, y in (position for position in costs.positions() if costs.cell_name(*position) in is_open):
            del form.values[cell_box((form.actions or [])[a], costs.outcomes[y])]

    def type_options(self, keywords: Sequence[str], actions: Mapping[int, str]) -> None:
        """Type each of these options that the study has. `actions` are the names of the actions, by row."""
        for keyword in keywords:
            is_repeatable = keyword in OPTIONS and OPTIONS[keyword].is_repeatable
            for line, text in enumerate(self._texts(keyword)):
                name = f"{keyword}.{line}" if is_repeatable else keyword
                if keyword in OPTIONS and OPTIONS[keyword].metavar == "FILE":
                    self._form.files[name] = text
                elif keyword != "frequency" or not self._form[keyword]:
                    self._form.values |= _boxes(keyword, name, text, actions)

    def choose(self) -> None:
        """Take the rule that the study chooses, and the cutoff that was picked by eye."""
        self._form.values |= {name: text for name in (CHOOSE, BY_EYE) for text in self._texts(name)}


def _boxes(keyword: str, name: str, text: str, actions: Mapping[int, str]) -> dict[str, str]:
    """Return what to type for one value of an option, by box. `name` is that of its line."""

    def row_of(action: str) -> int:
        """Return the row of an action. One that the table lacks gets a row that shows as gone."""
        position = find_label(action.strip(), list(actions.values()))
        return max(actions, default=0) + 1 if position is None else list(actions)[position]

    option = OPTIONS.get(keyword)
    if keyword == "force":
        action, condition = [*re.split(r"\s+if\s+", text, maxsplit=1, flags=re.IGNORECASE), ""][:2]
        return {f"{name}.action": f"{ROW}{row_of(action)}", f"{name}.condition": as_typed(condition)}
    if keyword == "test_from":
        column, _, date = text.rpartition("=")
        return {f"{name}.column": column, f"{name}.date": date}
    if keyword == "staff":
        [(action, team)] = named_values(text)
        cases, _, pay = str(team).partition(":")
        row = {f"{name}.action": f"{ROW}{row_of(action)}"} if action else {}
        return {**row, f"{name}.cases": _number(cases), f"{name}.cost": _number(pay)}
    if option and option.is_by_action:
        [(action, bound)] = named_values(text)
        return {f"{keyword}.{row_of(action) if action else UNNAMED}": _number(str(bound))}
    if option and option.metavar == "ACTION":
        return {name: f"{ROW}{row_of(text)}"}
    return {name: as_typed(text) if keyword == "where" else _number(text) if option and option.takes_numbers else text}


def _number(text: str) -> str:
    """Return a number or a formula so written that the page reads it alike under either decimal mark."""
    return unambiguous(text.strip()) if is_number(text.strip()) else as_typed(text)


def _text_of(path: Path) -> str:
    """Return a file of counts as the text to paste."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except (UnicodeError, OSError):
        raise StakesError(f"The page takes several files of counts only as text, which {path.name} is not.") from None


def _table_of_counts(texts: Sequence[str]) -> str:
    """Return counts that were typed as `A: tp=70 ...` as a table to paste, with a row for each."""
    rows = [
        {"model": model, **{name: plain(x) for name, x in vars(counts).items() if x is not None}}
        for model, counts in map(parse_counts, texts)
    ]
    writer = csv.DictWriter(
        table := io.StringIO(), list({name: 0 for row in rows for name in row}), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()
