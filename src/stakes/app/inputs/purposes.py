"""A purpose is the job that the user starts from, such as a credit cutoff.

It only words the page: it names the actions, asks for cells of the table in plain questions, and brings some options
out of their sections. It supplies no cost, no positive outcome and no direction of a score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stakes.app.inputs.boxes import Box, Choice, Kind, one_of
from stakes.app.inputs.form import Form
from stakes.core.costs import FLAG, PASS

PURPOSE = "purpose"


@dataclass(frozen=True)
class Purpose:
    """The page's words for one kind of decision.

    Attributes:
        actions: The action that is meant for a positive case, and the one for any other.
        positive: The hint under the question of which outcome is positive.
        questions: By cell ("fn", "fp" or "tp"), the question whose answer is that cell's cost.
        options: The keywords of the constraints that belong to it.
    """

    title: str
    actions: tuple[str, str]
    positive: str
    questions: Mapping[str, str] = field(default_factory=dict)
    options: Sequence[str] = ()


_PURPOSES = {
    "credit": Purpose(
        "A credit cutoff",
        ("decline", "approve"),
        "The loans that went bad.",
        {
            "fn": "What do you lose when you approve a loan that goes bad?",
            "fp": "What profit do you give up when you decline a loan that would have been repaid?",
        },
        ("min_share", "max_positive_rate", "force"),
    ),
    "queue": Purpose(
        "A fraud or claims queue",
        ("investigate", "pay"),
        "The cases that proved to be fraud, or wrongly claimed.",
        {
            "fn": "What do you lose when you pay a fraud?",
            "fp": "What does it cost to investigate a case that proves honest?",
            "tp": "What does it cost to investigate a fraud, with any loss that you still bear?",
        },
        ("capacity", "per", "min_precision"),
    ),
    "mailing": Purpose(
        "A mailing",
        ("mail", "skip"),
        "The people who responded.",
        {
            "fp": "What does it cost to mail someone who does not respond?",
            "fn": "What profit, after the cost of mailing, do you give up by skipping someone who would respond?",
        },
        ("capacity", "budget", "spend"),
    ),
    "inspection": Purpose(
        "An inspection",
        ("inspect", "release"),
        "The items that were faulty.",
        {
            "fn": "What does it cost when you release a faulty item?",
            "fp": "What does it cost to inspect an item that proves sound?",
            "tp": "What does it cost to inspect a faulty item, and to repair or scrap it?",
        },
        ("capacity", "per", "min_sensitivity"),
    ),
    "test": Purpose(
        "A diagnostic test",
        ("refer", "discharge"),
        "The patients who had the condition.",
        {
            "fn": "How much worse is it to discharge a patient who has the condition than to refer them?",
            "fp": "In the same unit, how much worse is it to refer a patient without it than to discharge them?",
        },
        ("min_sensitivity", "min_specificity", "prevalence"),
    ),
    "": Purpose("My own table", (FLAG, PASS), "The one that you want to catch, such as fraud or default."),
}


def purpose_box(form: Form, kind: Kind) -> Box:
    """Return the menu or the radio buttons that pick the purpose."""
    choices = [Choice(key, each.title) for key, each in _PURPOSES.items()]
    return one_of(form, PURPOSE, "What are you deciding?", choices, kind)


def purpose_of(form: Form) -> Purpose:
    """Return the purpose that is picked, which is the user's own table until another is."""
    return _PURPOSES[purpose_box(form, "menu").value]


def purpose_with(actions: Sequence[str]) -> str:
    """Return the key of the purpose that has these actions, or else that of the user's own table."""
    return next((key for key, each in _PURPOSES.items() if {*each.actions} == {*actions}), "")
