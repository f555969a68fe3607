"""`Inputs` reads the whole form into the steps that the page shows, and the job that they add up to."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath
from typing import Any

from stakes.api.costs import Costs
from stakes.api.from_counts import compare
from stakes.api.options.common import Outputs
from stakes.api.options.declaration import Option
from stakes.api.options.evaluation import EvaluateOptions, Judging
from stakes.api.planning.without_costs import options_that_need_costs
from stakes.app.inputs import survey
from stakes.app.inputs.bands import BANDS, COUNTED_BY
from stakes.app.inputs.boxes import Choice, file_box, one_of, plain_choices, text_box
from stakes.app.inputs.cases import CASES, Cases, read_cases
from stakes.app.inputs.chances import CHANCES, Chances
from stakes.app.inputs.choice import BY_EYE, CHOOSE, chosen_keywords, cut_at
from stakes.app.inputs.costing import COSTS, Costing
from stakes.app.inputs.costs_file import COSTS_FILE, as_toml, reading_settings
from stakes.app.inputs.counts import Matrices, read_matrices
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.form import Form
from stakes.app.inputs.grid import Grid, grid_of
from stakes.app.inputs.job import Job
from stakes.app.inputs.purposes import purpose_box, purpose_of
from stakes.app.inputs.remarks import Remarks, place_of
from stakes.app.inputs.settings import NAMED_BY_THE_PAGE, Fold, Offer, Setting, Settings, folded, values_of
from stakes.app.inputs.typed_numbers import numbers_of
from stakes.app.inputs.wording import CASE_FOLDS, STAKE_FOLDS, label_of
from stakes.core.costs import FLAG, PASS, POSITIVE
from stakes.core.errors import StakesError
from stakes.core.numbers import plain
from stakes.core.results.names import verb
from stakes.core.words import series

CUTOFF = "cutoff"
CURRENT_GONE = "What you picked as today's policy is no longer among the choices. Pick another, or none."
_MOST_ROWS_OF_COUNTS = 60  # A longer file is taken to hold cases, without asking.
_KINDS_OF_FILE = [
    Choice("cases", "A row for each case"),
    Choice(BANDS, "A row for each band of scores"),
    Choice("counts", "A confusion matrix, or counts"),
]
# The first step asks for these in its own way.
_ASKED_FIRST = ("actual", "positive", "events", "event_rate", "score", "lower_is_positive")
# A job on cases needs at least one of these.
_MODELS = {"score", "lower_is_positive", "probabilities", "decision", "policy"}
_GROUPS = [group for group in EvaluateOptions.groups() if group is not Outputs]
OPTIONS = {key: x for group in _GROUPS for key, x in group.declared().items() if key not in (*_ASKED_FIRST, BY_EYE)}
_OF_COMPARE = {key: x for key, x in OPTIONS.items() if key in inspect.signature(compare).parameters}


class Inputs:
    """The page's questions and their answers, read from a form that has cases or counts.

    Attributes:
        first: The first step, which is also in `cases` or `matrices`, whichever it is.
        chances: The menus of the columns of probabilities, if the cases have more than two outcomes.
        grid: The table of stakes, or None until the outcomes are known.
        settings: The other options, by keyword.
        job: The run to make, or None while `remarks` has errors or unanswered questions.
    """

    def __init__(self, form: Form) -> None:
        """Read the form step by step: the cases or counts, the costs, the other options, and then the job."""
        self.form, self.remarks = form, Remarks()
        self.purpose, self.purpose_menu = purpose_of(form), purpose_box(form, "menu")
        self.file = file_box(form, CASES, "File of cases")
        self.holds = one_of(form, "holds", "The file holds", _KINDS_OF_FILE, "menu", "cases")
        is_counts = form.source == "paste" or self.holds.value == "counts"
        self.first: Cases | Matrices = (
            read_matrices(form, self.remarks)
            if is_counts
            else read_cases(form, self.remarks, has_bands=self.holds.value == BANDS)
        )
        self.cases = self.first if isinstance(self.first, Cases) else None
        self.matrices = self.first if isinstance(self.first, Matrices) else None
        self.numbers = self.cases.numbers if self.cases else numbers_of(form, {})
        self.cutoff = text_box(form, CUTOFF, "Cutoff")
        self.costs_file = file_box(form, COSTS_FILE, "Costs file")
        self.costs_reading = reading_settings(form)

        self.chances: Chances | None = None
        if self.cases and len(self.cases.outcomes) > 2:
            self.chances = Chances.of(form, self.cases.outcomes, self.cases.names, self.remarks)

        self.grid: Grid | None = None
        self._costing: Costing | None = None
        self._costs: Costs | None = None
        if self.first.outcomes and "positive" not in self.remarks.needs:
            self.grid = grid_of(form, self.first.outcomes, self.matrices.decisions if self.matrices else ())
            columns = self.cases.names if self.cases else ()
            self._costing = Costing(form, self.grid, columns, self.numbers, self.remarks)
            self._costs = self._costing.costs()
        self.settings = Settings(form, self.remarks, self._offer(), numbers=self.numbers).of(self._options)
        self.job = self._build_job()

    @property
    def in_front(self) -> list[str]:
        """The keywords of the options that the first step shows outside its sections: `sheet`, if there are several."""
        return ["sheet"] if len(self.first.sheets) > 1 else []

    @property
    def constraints(self) -> list[Setting]:
        """The options that belong to the purpose, which the second step shows outside its sections."""
        has_two_outcomes = self.grid and len(self.grid.outcomes) == 2
        return [self.settings[key] for key in self.purpose.options if key in self.settings and has_two_outcomes]

    @property
    def may_be_left_open(self) -> str | None:
        """The box of the one cell that is still empty, if there is just one, whose break-even can then be found."""
        return self.remarks.blanks[0] if len(self.remarks.blanks) == 1 else None

    @property
    def case_folds(self) -> list[Fold]:
        """The collapsible sections of options under the page's first step, on how to read the file and which rows to
        use.

        Options that do not suit the file, such as a separator for a workbook, are left out unless they are filled in.
        """
        needless = ("encoding", "separator") if self.first.sheets else ("sheet", "range")
        offered = {key: x for key, x in self.settings.items() if key not in needless or x.is_touched}
        return folded(CASE_FOLDS, {key: x for key, x in offered.items() if key not in self.in_front})

    @property
    def stake_folds(self) -> list[Fold]:
        """The collapsible sections of options under the page's second step, where the costs are typed.

        An option that declares no section goes under its group's title.
        """
        placed = {keyword for keywords in (CASE_FOLDS | STAKE_FOLDS).values() for keyword in keywords}
        titles = dict(STAKE_FOLDS)
        for group in _GROUPS:
            titles[group.title] = (*titles.get(group.title, ()), *(x for x in group.declared() if x not in placed))
        return folded(titles, {key: x for key, x in self.settings.items() if x not in self.constraints})

    @property
    def may_hold_counts(self) -> bool:
        """Whether to ask if the file holds cases, bands or counts. A long one with a likely outcome needs no asking."""
        cases = self.cases
        if self.form.source != "file" or cases is None:
            return self.form.source == "file"
        return bool(cases.bands) or cases.rows <= _MOST_ROWS_OF_COUNTS or not any(map(survey.is_outcome, cases.columns))

    @property
    def offers_split(self) -> bool:
        """Whether to suggest using a column as the train/test split: one looks like it, and no option on validation is
        set.
        """
        is_said = any(each.is_touched for key, each in self.settings.items() if key in Judging.declared())
        return bool(self.cases and self.grid and self.cases.split) and not is_said

    @property
    def current_has_gone(self) -> bool:
        """Whether what was picked as today's policy is no longer on offer, as when its cutoff was changed."""
        return self.form["current"] not in ("", *(each.value for each in self._current_choices()))

    def place_of(self, error: StakesError) -> str:
        """Return the name of the box beside which to show an error from running the job."""
        keywords = self.job.keywords if self.job else {}
        filled = {key: list(map(str, x)) if isinstance(x, list) else [str(x)] for key, x in keywords.items()}
        is_of_file = self.form.source != "paste" and self.file.value in error.template
        place = place_of(error, filled, CASES if is_of_file else COSTS)
        return self.places.get(place, place if place in _ASKED_FIRST else COSTS)

    @cached_property
    def places(self) -> dict[str, str]:
        """For each option that a message may name, by keyword, the name of the box on the page to link to."""
        places = {keyword: keyword for keyword in (*self.settings, *self.first.keywords())}
        if self.cases and self.cases.another_score:
            places |= {"score": "score", "lower_is_positive": "score"}
        if self.chances and not self.settings["probabilities"].is_touched:
            places["probabilities"] = CHANCES
        return places | ({CHOOSE: CHOOSE} if self.cases else {}) | ({COSTS: COSTS} if self.grid else {})

    def stated(self) -> dict[str, str]:
        """Return every input of the job as text, by its label, to show how one scenario differs from another."""
        return dict(self._stated())

    def _stated(self) -> Iterator[tuple[str, str]]:
        """Yield the label and text of every input of the job, other than the choice of a rule."""
        assert self.job and self.grid
        yield "Cases", ", ".join(PurePath(source).name for source in self.job.sources)
        for paste in self.matrices.pastes if self.matrices else ():
            yield paste.text.label, " ".join(paste.text.value.split())
        for cell in self.grid.cells:
            times = " times" if cell.is_formula else ""
            ends = f" ({cell.low.text} to {cell.high.text}{times})" if cell.has_range else ""
            yield cell.value.label, cell.value.text + ends
        for name, value, low, high, label, _ in (x.boxes.values() for x in self.grid.estimates if x.is_touched):
            called = f"{label.text} ({name.text})" if label.text else name.text
            yield called, f"{value.text} ({low.text} to {high.text})" if low.text else value.text
        for model, amount in (line.boxes.values() for line in self.grid.fixed if line.is_touched):
            yield f"Fixed cost of {model.text}", amount.text
        yield "Unit", self.grid.unit.text
        for keyword, value in self.job.keywords.items():
            if keyword in (CHOOSE, BY_EYE):  # The answer says which rule it describes, and in its own words.
                continue
            text = ", ".join(value) if isinstance(value, list) else "yes" if value is True else str(value)
            if keyword in NAMED_BY_THE_PAGE:
                text = ", ".join(box.shown for line in self.settings[keyword].lines for box in line if box.value)
            yield label_of(keyword), text

    @property
    def _options(self) -> Mapping[str, Option]:
        """The declared options to offer, by keyword: those of `evaluate` for cases, or those of `compare`
        for counts.
        """
        if self.cases and self.cases.bands:
            return {keyword: option for keyword, option in OPTIONS.items() if keyword not in COUNTED_BY}
        return OPTIONS if self.cases else _OF_COMPARE

    def _offer(self) -> Offer:
        """Return what the options' menus can offer: the columns, the actions, and the choices of particular options."""
        choices: dict[str, Sequence[Choice]] = self.cases.choices() if self.cases else {}
        choices |= {"sheet": plain_choices(self.first.sheets)} if len(self.first.sheets) > 1 else {}
        choices |= {"vary": list(self._vary_choices()), "current": list(self._current_choices())}
        return Offer(self.cases.names if self.cases else (), self.grid.actions if self.grid else {}, choices)

    def _vary_choices(self) -> Iterator[Choice]:
        """Yield the menu choices for `vary`, the quantity to find a break-even value of: each cost parameter, each cell
        of the cost table, and the prevalence.
        """
        parameters = self._costs.parameters if self._costs else {}
        typed = [line.boxes["name"].text for line in (self.grid.estimates if self.grid else ())]
        yield from (
            Choice(name, x.label or name) for name, x in parameters.items() if x.value is not None or name in typed
        )
        # A cell goes by its box, so that the choice survives a new name for its action.
        yield from (Choice(cell.value.name, cell.value.label) for cell in (self.grid.cells if self.grid else ()))
        picked = [self.form[line] for line in self.form.lines("vary")]
        named = self.grid.named_cells if self.grid else {}
        yield from (Choice(name, x.value.label) for name, x in named.items() if name in picked)
        yield Choice("prevalence", "The share of positives")

    def _current_choices(self) -> Iterator[Choice]:
        """Yield what can be named as today's policy: a decision column, a saved policy, a cutoff, or one action for
        all.
        """
        form, keywords = self.form, self.first.keywords()
        yield from (Choice(x, f"The decisions in {x}") for line in form.lines("decision") if (x := form[line]))
        yield from (Choice(path, path) for line in form.lines("policy") if (path := form.files.get(line)))
        scores: list[Any] = [keywords.get("score", []), keywords.get("lower_is_positive", [])]
        for line in form.lines("threshold"):
            with suppress(StakesError):
                cut = float(self.numbers.read(form[line]).value)
                yield from (Choice(cut_at(x, cut), f"{x}, cut at {plain(cut)}") for each in scores for x in each)
        if costs := self._costs:
            yield from (Choice(f"always {x}", verb(costs, x, "every case")) for x in costs.actions)

    def _build_job(self) -> Job | None:
        """Return the run that the form describes, or None while it has an error or lacks something."""
        keywords: dict[str, Any] = self.first.keywords() | values_of(self.settings)
        keywords |= chosen_keywords(self.form) if self.cases else {}
        if self.chances:
            keywords |= self.chances.keywords(keywords.get("probabilities", []), keywords.get("rename", []))
        if self.cases and self.grid and not keywords.keys() & _MODELS:
            self._ask_for_a_model(self.cases)
        is_costless = bool(self.cases and self.grid and self.grid.is_blank and self._go_without_costs(keywords))
        if " @ " in self.form["current"] and self.grid and self.current_has_gone:
            self.remarks.problems["current"] = CURRENT_GONE  # The command would take the name for a new cutoff.
        if "vary" in keywords:
            keywords["vary"] = list(map(self._varied_name, keywords["vary"]))
        if self.remarks.block_the_job or not (self._costs or is_costless) or not self.grid:
            return None
        if self.matrices and not self.matrices.as_read and self._costs and not self._costs.shorthand:
            keywords["positive"] = POSITIVE
        sources = tuple(self.matrices.files.values()) if self.matrices else (self.file.value,)
        others = [x for key, each in self.settings.items() if OPTIONS[key].metavar == "FILE" for x in each.given]
        return Job(
            "compare" if self.matrices else "evaluate",
            sources,
            {path: stamp(path) for path in (*sources, *others)},
            keywords,
            self._costs,
            as_toml(self._costs, self.grid.outcomes if self._costs.shorthand else self._costs.outcomes)
            if self._costs
            else "",
            made_here=() if self.form.source == "file" else sources,
        )

    def _go_without_costs(self, keywords: dict[str, Any]) -> bool:
        """Return whether an empty table can have the answer without costs, and otherwise say what stands in its way.

        That answer knows only the actions flag and pass, so the `keywords` are changed to call them so.
        """
        grid, remarks = self.grid, self.remarks
        assert grid
        if not remarks.blanks:
            return False
        if pricing := [f"“{label_of(keyword)}”" for keyword in options_that_need_costs(keywords)]:
            remarks.needs[remarks.blanks[0]] += f" For the answer without costs, clear {series(pricing)}."
            return False
        if not grid.sides:
            remarks.needs[remarks.blanks[0]] += " For the answer without costs, say which action is meant for what."
            return False
        del remarks.needs[remarks.blanks[0]]
        remarks.blanks.clear()
        called = {grid.sides[0].action.text: FLAG, grid.sides[1].action.text: PASS}
        for keyword in (key for key in keywords if key in OPTIONS and OPTIONS[key].is_by_action):
            bounds = (each.rpartition("=") for each in keywords[keyword])
            keywords[keyword] = [
                f"{called.get(action, action)}={bound}" if action else bound for action, _, bound in bounds
            ]
        return True

    def _varied_name(self, choice: str) -> str:
        """Return the name by which `vary` knows what was picked in its menu, or record that the pick has gone."""
        if not (self.grid and self._costs and self._costing) or choice in self._costs.parameters:
            return choice
        if cell := self.grid.cell_called(choice):
            return self._costing.varied_name(self._costs, cell)
        if choice not in (each.value for each in self._vary_choices()):
            self.remarks.problems["vary"] = "That cost has gone. Pick another, or none."
        return choice

    def _ask_for_a_model(self, cases: Cases) -> None:
        """Record that a score or probabilities are needed.

        This request goes first, since the page asks for them before costs.
        """
        if len(cases.outcomes) > 2:
            need = {CHANCES: "Pick the columns that hold the probability of each outcome."}
        else:
            need = {"score": "Say which way a score runs."}
        self.remarks.needs = need | self.remarks.needs
