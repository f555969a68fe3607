"""A `Session` holds all that the page shows, and applies its edits and buttons. Use it from one thread at a time."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stakes.api.costs import Costs
from stakes.api.options.common import Reading
from stakes.app.inputs import costs_file, folder
from stakes.app.inputs.bands import BANDS, COUNTED_BY, holds_bands
from stakes.app.inputs.boxes import Box
from stakes.app.inputs.cases import ANOTHER_SCORE, CASES, score_box
from stakes.app.inputs.choice import drop_choice, use_cutoff
from stakes.app.inputs.costs_file import COSTS_FILE
from stakes.app.inputs.counts import holds_counts, pastes
from stakes.app.inputs.form import Form, Source
from stakes.app.inputs.job import Job
from stakes.app.inputs.offered import DROPPED, Offered
from stakes.app.inputs.purposes import PURPOSE
from stakes.app.inputs.steps import CUTOFF, Inputs
from stakes.app.inputs.study_file import NEEDED, STUDY, Kept, Opening, is_policy, is_study
from stakes.app.inputs.study_form import left_out, type_study
from stakes.app.outputs.alternatives import Trial
from stakes.app.outputs.answer import Answered
from stakes.app.outputs.pinning import IN_MEMO, Scenario
from stakes.app.outputs.review import REVIEW, Review, Reviewed
from stakes.app.outputs.takeaway import NEW_CASES, PREFIX, Decided, Takeaway
from stakes.core import limits
from stakes.core.cost_document import from_document
from stakes.core.errors import StakesError
from stakes.core.numbers import plain
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.render.layout.document import Section

_MOST_MATRICES = 20


@dataclass(frozen=True)
class Command:
    """The functions that the app gets from the command that starts it, since it may not import `cli`.

    `quoted` writes lines of words for the user's shell. `simulated` gives the demo's cases and its costs file.
    """

    quoted: Callable[..., str]
    simulated: Callable[[], tuple[bytes, str]]


@dataclass
class Session:
    """The state of the app's page: what was typed, and what has come of it.

    Attributes:
        inputs: The form as last read, or None until cases or counts are brought.
        trial: The cutoff that is typed in the box for trying one.
        answered: The last answer, which may be out of date.
        failed: The last job that was refused, with its error.
        tried: The last trial that was run, with its answer or error.
        pinned: The scenario that the user has pinned, to compare later ones with.
        offered: An upload that waits for the user to say what it is for.
        opening: A study that is waiting for its files.
        opened_with: What the user should know of the study that was opened, such as a file that has changed.
        kept: What that study had besides the page's job.
        saved: The job, or the request of the review, that was last saved or opened as a study.
        reviewed: The last result of monitoring the saved policy.
        is_review_due: Whether a study of `monitor` has been opened, and has yet to be run.
        decided: The last file of decisions for new cases.
        notices: Errors of a button or a file, by its name. They block nothing, and go when it is used again.
    """

    command: Command
    form: Form = field(default_factory=Form)
    inputs: Inputs | None = None
    trial: Trial | None = None
    answered: Answered | None = None
    failed: tuple[Job, StakesError] | None = None
    tried: tuple[Trial, Answered | StakesError] | None = None
    pinned: Scenario | None = None
    offered: Offered | None = None
    opening: Opening | None = None
    opened_with: list[str] = field(default_factory=list)
    kept: Kept = field(default_factory=Kept)
    saved: object = None
    reviewed: Reviewed | None = None
    is_review_due: bool = False
    decided: Decided | None = None
    notices: dict[str, str] = field(default_factory=dict)

    @property
    def job(self) -> Job | None:
        """The run that the form now describes, or None while it is incomplete or has an error."""
        return self.inputs.job if self.inputs else None

    @property
    def current(self) -> Answered | None:
        """The last answer if the inputs have not changed since it was computed, and otherwise None."""
        return self.answered if self.answered and self.answered.job == self.job else None

    @property
    def error(self) -> StakesError | None:
        """The error that the present job ended in, or None if it has not failed."""
        return self.failed[1] if self.failed and self.failed[0] == self.job else None

    @property
    def next_job(self) -> Job | None:
        """The analysis to run next: the form's own if it has no answer yet, or else that of a cutoff being tried.

        It is None if nothing is waiting, or if the form's own has failed.
        """
        if not self.current:
            return None if self.error else self.job
        trial = self.trial
        return trial.job if trial and not (self.tried and self.tried[0] == trial) else None

    @property
    def review(self) -> Review | None:
        """The review as its boxes now stand, once one has been run. It is then the page's work, and not the answer."""
        return Review.of(self.inputs) if self.reviewed else None

    @property
    def current_review(self) -> Reviewed | None:
        """The last result of monitoring if its inputs have not changed since, and otherwise None."""
        review = self.review
        return self.reviewed if review and self.reviewed and self.reviewed.request == review.request else None

    @property
    def is_unsaved(self) -> bool:
        """Whether there is work on the page that no saved study holds."""
        shown = review.request if (review := self.review) else self.job
        return self.form.source is not None and (self.saved is None or self.saved != shown)

    @property
    def takeaway(self) -> Takeaway | None:
        """The downloads that can be made of the last answer, or None if there is no answer."""
        columns = self.inputs.cases.names if self.inputs and self.inputs.cases else ()
        new_names = self.inputs.chances.new_names if self.inputs and self.inputs.chances else {}
        renames = [f"{old}={new}" for old, new in new_names.items()]
        in_memo = [comparison] if self.form[IN_MEMO] and (comparison := self.comparison) else []
        return Takeaway(self.answered, self.form, columns, renames, in_memo, self.kept) if self.answered else None

    @property
    def comparison(self) -> Section | None:
        """The present answer against the pinned one, or None unless there are two to compare."""
        if not (self.pinned and self.inputs and (now := self.current)) or now is self.pinned.answered:
            return None
        return self.pinned.beside(Scenario.of(now, self.inputs.stated()))

    @property
    def backwards(self) -> list[Box]:
        """The menus of the scores that the present answer found to rank backwards."""
        cases = self.inputs.cases if self.inputs else None
        return [box for x in self.current.backwards if (box := cases.menu_of(x))] if cases and self.current else []

    def refresh(self) -> None:
        """Read the form again after a change, to rebuild `inputs` and the cutoff that is being tried."""
        self.inputs = Inputs(self.form) if self.form.source else None
        self.trial = None
        self.notices.pop(CUTOFF, None)
        if self.inputs and self.job and self.job.command == "evaluate" and self.job.costs and self.form[CUTOFF]:
            try:
                typed = self.inputs.numbers.read(self.form[CUTOFF])
                self.inputs.remarks.echo(CUTOFF, typed.echo(plain(typed.value)))
                self.trial = Trial.of(self.job, float(typed.value))
            except StakesError as error:
                self.notices[CUTOFF] = error.template

    def record(self, job: Job, outcome: Answered | StakesError) -> None:
        """Store a finished job's answer or error, unless the inputs have changed so that it is no longer wanted."""
        if self.trial and job == self.trial.job:
            self.tried = self.trial, outcome
        if job != self.job or self.current:
            return
        if isinstance(outcome, Answered):
            self.answered = outcome
        else:
            self.failed = job, outcome

    def record_review(self, outcome: Reviewed | StakesError) -> str:
        """Store the result of monitoring, or the error that prevented it, and return the element to focus."""
        self.notices.pop(REVIEW, None)
        self.is_review_due = False
        if isinstance(outcome, Reviewed):
            self.reviewed = outcome
        else:
            self.reviewed, self.notices[REVIEW] = None, outcome.template
        return "watch"

    def record_saving(self, work: object) -> None:
        """Note that the user has downloaded the study of this job, or of the review with this request."""
        self.saved = work

    def record_decisions(self, outcome: Decided | StakesError) -> None:
        """Store the file of decisions for new cases, or the error that prevented it."""
        self.notices.pop(NEW_CASES, None)
        if isinstance(outcome, Decided):
            self.decided = outcome
        else:
            self.decided, self.notices[NEW_CASES] = None, outcome.template

    def edit(self, values: Mapping[str, str]) -> str | None:
        """Store typed values by box name, and save pasted matrices as files.

        If the edit adds a score column, return the name of its new menu, to be focused. Otherwise return None.
        """
        self.form.values |= values
        if values:
            self.notices.pop(STUDY, None)
        for paste in pastes(self.form):
            if paste.text.text:
                folder.write(self.form, paste.text.name, paste.file_name, paste.text.value.encode(errors="replace"))
            else:
                folder.discard(self.form, [paste.text.name])
        if column := self.form.values.pop(ANOTHER_SCORE, None):
            self.form.values[score_box(self.form, column)] = ""
        return score_box(self.form, column) if column else None

    def press(self, button: str, on: str = "") -> str | None:
        """Carry out a button of the page, such as "add-action" or "pin", and return the id of the element to focus, if
        any.

        `on` is the row or box that the button belongs to.
        """
        form, actions = self.form, self._actions
        match button:
            case "demo":
                self._take_demo()
                return "stakes"
            case "paste":
                self._change_source("paste")
                self.edit({})
                return "matrix.0"
            case "add-matrix":
                form.matrices = min(form.matrices + 1, _MOST_MATRICES)
                return f"matrix.{form.matrices - 1}"
            case "start-again":
                self._start_again()
                return CASES
            case "take-offered" if self.offered and on in (CASES, COSTS_FILE, STUDY):
                offered, self.offered = self.offered, None
                focus = self._take(on, offered.name, offered.path)
                offered.path.unlink(missing_ok=True)
                return focus or ("stakes" if self.inputs else CASES)
            case "drop-offered":
                self._drop_offered()
                return CASES
            case "turn-round" if box := next((each for each in self.backwards if each.name == on), None):
                form.values[on] = "lower_is_positive" if box.value == "score" else "score"
                return "see"
            case "use-split" if self.inputs and self.inputs.cases:
                form.values["split"] = self.inputs.cases.split or ""
                return "stakes"
            case "use-chances" if self.inputs and self.inputs.chances:
                form.values |= self.inputs.chances.picks_for(on)
                return "stakes"
            case "break-even" if self.inputs and on == self.inputs.may_be_left_open:
                form.values[form.lines("vary")[-1]] = on
                if form["kind"] == "profit":
                    form.values["ranges"] = "yes"
                    return f"{on}.low"
                return "see"
            case "add-action" if len(actions) < limits.ACTIONS:
                return self._set_actions({**actions, self.form.new_row(actions): ""})
            case "remove-action" if len(actions) > 2:
                self._set_actions({row: action for row, action in actions.items() if str(row) != on})
                return "add-action"
            case "load-costs" if COSTS_FILE in form.files:
                self._load_costs()
                return COSTS_FILE
            case "remove-file" if on != CASES:
                folder.discard(form, [on])
                self.notices.pop(on, None)
                return on
            case "use-cutoff" if self.trial and (answered := self.current) and answered.curve:
                use_cutoff(form, answered.curve.model, self.trial.cutoff, answered.job.keywords.get("threshold", []))
                form.clear(CUTOFF)
                return "see"
            case "use-recommended":
                drop_choice(form)
                return "see"
            case "pin" if self.current and self.inputs:
                self.pinned = Scenario.of(self.current, self.inputs.stated())
            case "unpin":
                self.pinned = None
                return "pin"
        return None

    def takes_a_file(self, box: str) -> bool:
        """Return whether the page has a box of this name that accepts an upload."""
        settings = self.inputs.settings.values() if self.inputs else ()
        boxes = (each.name for setting in settings for line in setting.lines for each in line if each.kind == "file")
        needed = self.opening.names if self.opening else ()
        return box in (CASES, DROPPED, COSTS_FILE, NEW_CASES, STUDY, *boxes, *needed)

    def bring(self, box: str, name: str, draft: Path) -> str | None:
        """Take the uploaded temporary file `draft` as the file of `box`, called `name`, and return the element to
        focus, if any.

        One that seems to hold costs where cases are wanted, or that was dropped on work in hand, waits as `offered`.
        """
        if self.opening and box in self.opening.names:
            return self._take_needed(self.opening, box, name, draft)
        if box not in (CASES, DROPPED, STUDY):
            return self._take(box, name, draft)
        self._drop_offered()
        self.notices.pop(CASES, None)
        self.notices.pop(STUDY, None)
        offered = Offered.of(name, draft)
        is_to_open = box == STUDY or (offered.opens_as is not None and not offered.is_costs)
        needs_asking = self.is_unsaved and offered.opens_as if is_to_open else offered.is_costs
        if needs_asking or (box == DROPPED and self.form.source):
            self.offered = offered
            return "offered"
        try:
            return self._take(STUDY if is_to_open else CASES, name, offered.path)
        finally:
            offered.path.unlink(missing_ok=True)

    def _drop_offered(self) -> None:
        """Delete any upload that is waiting."""
        if self.offered:
            self.offered.path.unlink(missing_ok=True)
        self.offered = None

    def _take(self, box: str, name: str, draft: Path) -> str | None:
        """Make `draft` the file of `box`, called `name`, and return the element to focus, if any.

        A file of cases replaces the old cases and their answer, and a costs file fills the cost table. Cases in no
        known format are refused with a notice, and what the box held stays.
        """
        self.notices.pop(box, None)
        try:
            if box == STUDY:
                return self._open_upload(folder.safe_name(name), draft)
            if box in (CASES, NEW_CASES):
                Origin(draft, ReadOptions(), folder.safe_name(name))
        except StakesError as error:
            self.notices[box] = error.template
            return None
        if box == CASES:
            self._change_source("file")
        folder.keep(self.form, box, name, draft)
        if box == CASES:
            self._guess_file_kind()
            return "bring"
        if box == NEW_CASES:
            self.form.clear(*(PREFIX + keyword for keyword in Reading.declared()))
        elif box == COSTS_FILE:
            self.form.clear(*(each.name for each in costs_file.reading_settings(self.form).values()))
            self._load_costs()
        return None

    def start_with(self, path: str) -> None:
        """Start with the file that was named on the command line: cases, counts, a study or a saved policy.

        Raise if it is a study that the page cannot open.
        """
        if is_study(path) or is_policy(Path(path)):
            self._open(Opening.of_path(path))
        else:
            self.form.source, self.form.files[CASES] = "file", path
            self._guess_file_kind()

    def _open_upload(self, name: str, draft: Path) -> str:
        """Start to open an uploaded study or saved policy, in place of all else, and return the element to focus."""
        opening, is_saved_policy, content = Opening.of_upload(name, draft), is_policy(draft), draft.read_bytes()
        self._start_again()
        for box in (box for box, path in opening.needed.items() if is_saved_policy and path == name):
            folder.write(self.form, box, name, content)
            opening.brought[name] = self.form.files[box]
        return self._open(opening)

    def _take_needed(self, opening: Opening, box: str, name: str, draft: Path) -> str:
        """Take an upload as one of the files that a study reads, and return the element to focus."""
        folder.keep(self.form, box, name, draft)
        opening.brought[opening.needed[box]] = self.form.files[box]
        try:
            return self._open(opening)
        except StakesError as error:
            self._start_again()
            self.notices[STUDY] = error.template
            return STUDY

    def _open(self, opening: Opening) -> str:
        """Fill the form from a study once all its files are at hand, and return the element to focus."""
        self.opening = opening if opening.names else None
        if self.opening:
            return NEEDED
        self.form = Form()
        type_study(self.form, opening.at_hand)
        unused = left_out(opening.study)
        self.kept = Kept({name: opening.study.values[name] for name in unused}, opening.written)
        self.opened_with = list(opening.notes(unused))
        self.refresh()
        self.saved = self.job if opening.name.lower().endswith(".toml") and not opening.changed else None
        self.is_review_due = opening.study.command == "monitor"
        if self.is_review_due and not opening.changed and (review := Review.of(self.inputs)):
            self.saved = review.request
        return "watch" if self.is_review_due else "see"

    @property
    def _actions(self) -> dict[int, str]:
        """The names of the actions in the table of costs, by the number of their row."""
        return self.inputs.grid.actions if self.inputs and self.inputs.grid else {}

    def _set_actions(self, actions: dict[int, str]) -> str:
        """Make these actions, by row number, the rows of the table of costs, and return the name of the
        last one's box.
        """
        self.form.actions = list(actions)
        self.form.values |= {f"action.{row}": action for row, action in actions.items()}
        return f"action.{self.form.actions[-1]}"

    def _start_again(self) -> None:
        """Clear the form, the answer and the pinned one, and delete the uploads and any file of decisions."""
        self._drop_offered()
        self.pinned, self.opening, self.saved, self.opened_with = None, None, None, []
        self.kept, self.reviewed, self.is_review_due = Kept(), None, False
        folder.discard(self.form, self.form.files)
        if self.decided:
            for path in filter(None, (self.decided.path, self.decided.set_aside)):
                path.unlink(missing_ok=True)
        self.form, self.answered, self.decided, self.notices = Form(), None, None, {}

    def _change_source(self, source: Source) -> None:
        """Switch to a file, a paste or the demo, and drop the old cases with their answer and reading options.

        What else was typed stays, unless it was the demo's: its made-up costs must not pass for the user's.
        """
        self.opened_with = []
        if self.form.source == "demo" or source == "demo" or self.opening:
            self._start_again()
        folder.discard(self.form, [CASES, *(paste.text.name for paste in pastes(self.form))])
        self.form.clear(*(COUNTED_BY if self.form["holds"] == BANDS else ()))
        self.form.clear(*Reading.declared(), "holds", "counts_rows")
        drop_choice(self.form)  # It was made on other cases.
        self.form.source, self.answered, self.tried = source, None, None
        self.notices.pop(CASES, None)

    def _guess_file_kind(self) -> None:
        """Guess whether the new file holds cases, bands or counts, and set that menu to match."""
        path = self.form.files[CASES]
        self.form.values["holds"] = "counts" if holds_counts(path) else BANDS if holds_bands(path) else "cases"

    def _load_costs(self) -> None:
        """Fill the table of costs from the uploaded costs file.

        A file that fails is kept, to be tried with reading options.
        """
        self.notices.pop(COSTS_FILE, None)
        outcomes = self.inputs.first.outcomes if self.inputs else ()
        try:
            costs_file.load_costs(self.form, self.form.files[COSTS_FILE], outcomes, self._actions)
        except StakesError as error:
            self.notices[COSTS_FILE] = error.template
        else:
            folder.discard(self.form, [COSTS_FILE])

    def _take_demo(self) -> None:
        """Fill the form with the simulated claims, costs and options of `stakes demo`."""
        self._change_source("demo")
        cases, costs = self.command.simulated()
        folder.write(self.form, CASES, "claims.csv", cases)
        costs_file.fill(self.form, from_document(Costs, tomllib.loads(costs)), {})
        self.form.values |= {
            PURPOSE: "queue",
            "actual": "outcome",
            "positive": "fraud",
            "split": "split",
            "capacity.0": "15",
            "per": "day",
        }
        self.form.values |= {score_box(self.form, column): "score" for column in ("old_model", "new_model")}
