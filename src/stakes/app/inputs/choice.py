"""The rule that the user has put in place of the recommended one. It is part of the job, so every output follows it."""

from collections.abc import Sequence

from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.app.inputs.form import Form
from stakes.app.inputs.settings import Value
from stakes.core.numbers import exact, plain

CHOOSE, BY_EYE = "choose", "by_eye"


def cut_at(model: str, cutoff: float) -> str:
    """The name of the rule that cuts this model's score there."""
    return Stated(cutoff).policy_name(model)


def is_among(cutoff: float, thresholds: Sequence[str]) -> bool:
    return any(float(exact(each, "A cutoff")) == cutoff for each in thresholds)


def use_cutoff(form: Form, model: str, cutoff: float, thresholds: Sequence[str]) -> None:
    """One of the `thresholds` that were stated beforehand, such as today's, was not picked by eye."""
    form.values |= {CHOOSE: cut_at(model, cutoff), BY_EYE: "" if is_among(cutoff, thresholds) else plain(cutoff)}


def drop_choice(form: Form) -> None:
    form.clear(CHOOSE, BY_EYE)


def chosen_keywords(form: Form) -> dict[str, Value]:
    """A cutoff that was picked by eye is among the choices only while it is in use."""
    name, cutoff = form[CHOOSE], form[BY_EYE]
    by_eye: dict[str, Value] = {BY_EYE: [cutoff]} if cutoff and name.endswith(f" @ {cutoff}") else {}
    return by_eye | {CHOOSE: name} if name else {}
