"""The user may choose a rule in place of the recommended one.

The choice is part of the job, so every output follows it.
"""

from collections.abc import Sequence

from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.app.inputs.form import Form
from stakes.app.inputs.settings import Value
from stakes.core.numbers import exact, plain

CHOOSE, BY_EYE = "choose", "by_eye"


def cut_at(model: str, cutoff: float) -> str:
    """Return the name of the policy that cuts this model's score at `cutoff`."""
    return Stated(cutoff).policy_name(model)


def is_among(cutoff: float, thresholds: Sequence[str]) -> bool:
    """Return whether the cutoff equals one of these thresholds, which are texts such as "0.3" or "30%"."""
    return any(float(exact(each, "A cutoff")) == cutoff for each in thresholds)


def use_cutoff(form: Form, model: str, cutoff: float, thresholds: Sequence[str]) -> None:
    """Make this cutoff on the model's score the chosen rule in the form.

    It is marked as picked by eye, unless it is one of the `thresholds` that were stated beforehand, such as today's.
    """
    form.values |= {CHOOSE: cut_at(model, cutoff), BY_EYE: "" if is_among(cutoff, thresholds) else plain(cutoff)}


def drop_choice(form: Form) -> None:
    """Clear the chosen rule from the form, so that the recommended one is used."""
    form.clear(CHOOSE, BY_EYE)


def chosen_keywords(form: Form) -> dict[str, Value]:
    """Return the arguments `choose` and `by_eye` of `evaluate` for the rule that the user chose, or {} for none.

    `by_eye` is a cutoff picked on the chart, and is included only if the chosen rule is that cutoff.
    """
    name, cutoff = form[CHOOSE], form[BY_EYE]
    by_eye: dict[str, Value] = {BY_EYE: [cutoff]} if cutoff and name.endswith(f" @ {cutoff}") else {}
    return by_eye | {CHOOSE: name} if name else {}
