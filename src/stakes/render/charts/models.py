"""This module picks the models that a chart of scores shows, with costs or without."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from matplotlib.artist import Artist

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.results import Findings, ModelResult, ScoreFindings, ScoreSummary
from stakes.render.answer.standing import models_by_cost
from stakes.render.charts.style import NotApplicable

MOST_MODELS = 4

Entries = list[tuple[Artist, str]]
AnyModel = ModelResult | ScoreSummary
Model = TypeVar("Model", bound=AnyModel)


def best_first(findings: Findings | ScoreFindings) -> Sequence[AnyModel]:
    """Return the models with the chosen policy's first and then from the cheapest or, without costs, by AUC."""
    if isinstance(findings, Findings):
        return models_by_cost(findings)
    return sorted(findings.models, key=lambda each: -each.auc)


def suitable(models: Sequence[Model], name: str | None, has: Callable[[Model], object], need: str) -> list[Model]:
    """Return the models that pass the test `has`, or just that of this `name`.

    Raise if the name is unknown, or with the message `need` if no model passes.
    """
    if name is not None and models and name not in (names := [model.name for model in models]):
        raise StakesError(f"{quoted(name)} is not a model here. The models are {listing(names)}.")
    if not (passed := [model for model in models if name in (None, model.name) and has(model)]):
        raise NotApplicable(f"{need}, from `evaluate` on a problem with two outcomes.")
    return passed


def left_out_note(models: Sequence[object]) -> str:
    """Return a sentence, after a space, saying that only the best few models are shown, or "" if all are."""
    return f" The best {MOST_MODELS} of {len(models)} models are shown." if len(models) > MOST_MODELS else ""
