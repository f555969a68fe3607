"""Messages are written for the command and for Python. This module puts them into the page's own words."""

import re
from collections.abc import Mapping
from dataclasses import replace

from markupsafe import Markup, escape

from stakes.app.inputs.steps import OPTIONS
from stakes.app.inputs.wording import IN_PLACE_OF, label_of
from stakes.core.arguments import Mention, parts_of
from stakes.render.answer.whole import Answer
from stakes.render.layout.document import Facts
from stakes.render.layout.terminal import printable

_ASKED_FIRST = ("actual", "positive", "events", "event_rate", "score", "lower_is_positive", "counts_rows", "tie_break")
_AN_OPTION = re.compile(rf"(?<![\w-])--({'|'.join([*OPTIONS, *_ASKED_FIRST]).replace('_', '-')})(?![\w-])")
# What the page says in place of advice that names a command, or of a name that only programs use.
_PHRASES = {
    "For one row a case, use `evaluate`.": "For one row a case, bring it as a file that holds “A row for each case”.",
    "use `stakes evaluate` with": "bring it as a file that holds “A row for each band of scores”, and pick",
    "`stakes evaluate` gives one from the cases.": "A file of the cases gives one.",
    "use `evaluate`, or give it a value": "bring a file of them, or give it a value",
    "`stakes evaluate --save` writes one.": "The button “Policy” saves one.",
    " of `compare`.": ".",
    "and evaluate that column": "and use that column as the score",
    "evaluate them with the score's column too": "say which way the score's column runs too",
    "There is nothing to evaluate.": "There is nothing to judge.",
    "or pass --lower-is-positive": "or turn the score round",
    "or leave out --lower-is-positive": "or turn the score round",
    " stated @ ": ", cut at ",
}


def _rephrased(text: str) -> str:
    """Return the text with the page's words for each phrase that is meant for the command."""
    for phrase, own in _PHRASES.items():
        text = text.replace(phrase, own)
    return text


def with_page_labels(text: str) -> str:
    """Return a sentence of the findings in the page's words, with an option such as --per called by its label."""
    text = re.sub(rf"--({'|'.join(IN_PLACE_OF)}) '[^']*'", lambda option: IN_PLACE_OF[option[1]], _rephrased(text))
    return _AN_OPTION.sub(lambda option: f"“{label_of(option[1].replace('-', '_'))}”", text)


def opening_on_page(opening: Answer) -> Answer:
    """Return the answer's opening section in the page's words."""
    warnings = list(map(with_page_labels, opening.warnings))
    facts = opening.facts and Facts([replace(x, text=with_page_labels(x.text)) for x in opening.facts.items])
    return replace(opening, warnings=warnings, facts=facts, notes=list(map(with_page_labels, opening.notes)))


def worded(template: str, places: Mapping[str, str]) -> Markup:
    """Return an error or notice as HTML, with each option that it mentions shown by its label on the page.

    An option whose keyword is in `places` becomes a link to the box named there.
    """

    def mention(each: Mention) -> Markup:
        """Return HTML for one option that a message mentions: its label, linked to its box if it has one, and any
        value.
        """
        if each.name in IN_PLACE_OF:
            return escape(IN_PLACE_OF[each.name])
        label, value = label_of(each.name), printable(each.value or "")
        value = f"“{value}”" if value in (".", ",") else value
        link = Markup('<a href="#at-{}">{}</a>').format(places[each.name], label) if each.name in places else None
        # A value in capitals, such as COL, only shows how to type the command, so the page leaves it out.
        return (link or escape(f"“{label}”")) + (f" {value}" if value and not value.isupper() else "")

    return Markup().join(
        escape(printable(_rephrased(x))) if isinstance(x, str) else mention(x) for x in parts_of(template)
    )
