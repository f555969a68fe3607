"""This module renders a session as HTML. The browser only swaps one rendering for the next."""

from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, FunctionLoader, PackageLoader
from markupsafe import Markup

from stakes.app.inputs.boxes import Box, Choice
from stakes.app.inputs.choice import CHOOSE
from stakes.app.inputs.costs_file import COSTS_FILE, PREFIX
from stakes.app.inputs.folder import UPLOAD_BYTES
from stakes.app.inputs.purposes import purpose_box
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.steps import CURRENT_GONE, CUTOFF
from stakes.app.inputs.typed_numbers import Numbers
from stakes.app.outputs.alternatives import rule_menu
from stakes.app.outputs.answer import Answered
from stakes.app.outputs.pinning import IN_MEMO
from stakes.app.outputs.review import REVIEW, Review
from stakes.app.outputs.takeaway import NEW_CASES, Takeaway
from stakes.app.phrases import opening_on_page, with_page_labels, worded
from stakes.app.session import Session
from stakes.core.errors import StakesError, listing
from stakes.core.version import __version__
from stakes.render.layout.document import Block, Bullets, TextTable
from stakes.render.memo import page as memo
from stakes.render.memo.try_a_case import case_script, case_style

_MEMO_STYLES = ("page.css", "answer.css")
_STYLES = ("frame.css", "boxes.css", "steps.css", "results.css")
_SCRIPTS = ("morph.js", "boxes.js", "status.js", "requests.js", "charts.js", "files.js", "changes.js", "events.js")
_MOST_ROWS = 250  # in a table on the page
_MENUS_KEPT = 128  # rendered menus in the cache


def _asset(kind: str, name: str) -> str:
    """Return the text of one of the app's files, from the folder `assets/<kind>`."""
    return files(__package__).joinpath("assets", kind, name).read_text(encoding="utf-8")


@cache
def _style() -> str:
    """Return all of the page's CSS: the memo's, and then the app's own."""
    return "\n".join([*map(memo.asset, _MEMO_STYLES), case_style(), *(_asset("styles", name) for name in _STYLES)])


@cache
def _script() -> str:
    """Return all of the page's JavaScript as one script."""
    return '"use strict";\n' + "\n".join([*(_asset("scripts", name) for name in _SCRIPTS), case_script()])


@cache
def _environment() -> Environment:
    """Return the Jinja environment, which finds the app's templates and the memo's."""
    return memo.environment(ChoiceLoader([PackageLoader(__package__, "assets/templates"), FunctionLoader(memo.asset)]))


def security_policy() -> str:
    """Return the Content-Security-Policy under which the page can run only its own script and reach only its own
    server.
    """
    return (
        f"default-src 'none'; img-src data:; style-src '{memo.csp_hash(_style())}'; "
        f"script-src '{memo.csp_hash(_script())}'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )


def whole_page(session: Session) -> str:
    """Return the complete HTML document for the session, with its styles and script."""
    frame = {"style": Markup(_style()), "script": Markup(_script()), "main": Markup(main(session))}
    return _environment().get_template("frame.html").render(frame, upload_bytes=UPLOAD_BYTES)


def main(session: Session) -> str:
    """Return the HTML of the part of the page that changes, which the script swaps in after each edit."""
    return _environment().get_template("main.html").render(_template_variables(session))


def _template_variables(session: Session) -> dict[str, Any]:
    """Return everything that the templates need to show the session, by variable name."""
    inputs, current, takeaway = session.inputs, session.current, session.takeaway
    remarks = inputs.remarks if inputs else Remarks()
    problems = dict(remarks.problems)
    if inputs and session.error:
        place = inputs.place_of(session.error)
        problems[place] = CURRENT_GONE if place == "current" and inputs.current_has_gone else session.error.template
    places, numbers = (inputs.places, inputs.numbers) if inputs else ({}, Numbers())
    said = {place: worded(template, places) for place, template in problems.items()}
    notices = {place: worded(text, _places_for(place, session, takeaway)) for place, text in session.notices.items()}
    if session.tried and session.tried[0] == session.trial and isinstance(failure := session.tried[1], StakesError):
        notices[CUTOFF] = worded(failure.template, places)
    is_decided = bool(current and takeaway and session.decided and session.decided.request == takeaway.request)
    return {
        "session": session,
        "inputs": inputs,
        "problems": said,
        "errors": notices | said,
        "needs": remarks.needs,
        "blanks": remarks.blanks,
        "purposes": purpose_box(session.form, "radios"),
        "readings": remarks.readings,
        "answered": session.answered,
        "opening": session.answered and opening_on_page(session.answered.opening),
        "case": session.answered and session.answered.case(numbers),
        # The script keeps an element whose id stays the same, so "Try a case" gets a new id for other decimal marks.
        "case_marks": "".join("p" if mark == "." else "c" for mark in numbers.proofs),
        "tried": _trial_table(session),
        "rules": session.answered and rule_menu(session.answered, session.form),
        "has_choice": bool(inputs and inputs.cases and session.form[CHOOSE]),
        "command": session.answered and session.command.quoted(*session.answered.job.command_lines()),
        "comparison": session.comparison,
        "in_memo": Box(IN_MEMO, "Put this in the memo", session.form[IN_MEMO], "tick"),
        "backwards": session.backwards,
        "takeaway": takeaway,
        "review": Review.of(inputs),
        "reviewed": session.current_review,
        "no_policy": takeaway and (why := takeaway.why_no_policy) and worded(why, {CHOOSE: CHOOSE}),
        "decided": session.decided if is_decided else None,
        "block": _block_html,
        "listing": listing,
        "options": lambda box: _menu_html(tuple(box.choices), box.value),
        "worded": partial(worded, places=places),
        "upload_limit": f"{UPLOAD_BYTES // 10**6:,} MB",
        "version": __version__,
    }


def _places_for(notice: str, session: Session, takeaway: Takeaway | None) -> dict[str, str]:
    """Return the boxes that an error message may link to, by the keyword of their option.

    `notice` names the box that the message is about. The costs file and the file of new cases link to their own
    options, and any other box to none.
    """
    if notice == REVIEW and (review := Review.of(session.inputs)):
        return {keyword: each.name for keyword, each in review.settings.items()}
    if notice == COSTS_FILE and session.inputs:
        return {keyword: PREFIX + keyword for keyword in session.inputs.costs_reading}
    return {key: each.name for key, each in takeaway.settings.items()} if notice == NEW_CASES and takeaway else {}


def _trial_table(session: Session) -> TextTable | None:
    """Return the table that compares the cutoff being tried with the rule in use, or None if there is none to show.

    While a new cutoff is being run, the previous cutoff's table is returned.
    """
    if not (session.trial and session.tried and session.answered and isinstance(run := session.tried[1], Answered)):
        return None
    curve = session.answered.curve
    return session.tried[0].table(run.plain, curve.model) if curve else None


@lru_cache(_MENUS_KEPT)
def _menu_html(choices: tuple[Choice, ...], value: str) -> Markup:
    """Return a menu's <option> elements, with `value` selected.

    They are cached, since a dozen menus list every column, which for a wide file would be most of the work of a page.
    """
    return Markup(_environment().get_template("options.html").render(choices=choices, value=value))


def _block_html(block: Block) -> Markup:
    """Return a paragraph, list or table of the memo as HTML, with options in its prose called by their labels."""
    if isinstance(block, Bullets):
        block = Bullets(list(map(with_page_labels, block.items)))
    return memo.block_markup(with_page_labels(block) if isinstance(block, str) else block, _MOST_ROWS)
