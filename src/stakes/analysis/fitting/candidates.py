"""This module defines a candidate policy, and has the one loop that fits a method to every fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.splits import Parts, Splits
from stakes.core.constraints import Constraint
from stakes.core.decider import Decider
from stakes.core.policy import PolicySpec
from stakes.core.rules import Score


@dataclass(frozen=True)
class Candidate:
    """This is a policy under evaluation: its final rule `fit` and, under cross-validation, each fold's.

    The rules in `by_fold` are judged in the final rule's place. `kind` is the policy's `rule` in results. `is_learnt`
    says that other rows could give another rule. `method` made it or, if it was made earlier, `saved` holds it.
    `cut_in_name` and `file_in_name` are the threshold and the policy file that `name` ends with, if it has them.
    """

    name: str
    model: str | None
    kind: str
    fit: Fit
    traits: Traits = field(default_factory=Traits)
    scores: tuple[Score, ...] = ()
    by_fold: Sequence[Fit] = ()
    is_learnt: bool = False
    method: Method | None = None
    saved: PolicySpec | None = None
    cut_in_name: str | None = None
    file_in_name: str | None = None
    shares_a_cut: bool = False  # whether the final rule stands in for a fold's, which differed on a crowded score

    @property
    def final(self) -> Decider:
        """The final rule, fitted to all the tuning rows, with its knock-outs. It is the one reported and saved."""
        return self.fit.decider

    @property
    def all_scores(self) -> tuple[Score, ...]:
        """The model's scores, and then any second score."""
        return (*self.scores, *([self.final.second.score] if self.final.second else ()))

    @property
    def score_name(self) -> str | None:
        """The name of the model whose scores rank the cases. For a rule on two scores, it is the first one's."""
        return self.scores[0].column if self.scores and self.final.second else self.model

    @property
    def threshold(self) -> float | None:
        """The final rule's threshold, or None if the rule is not a single threshold."""
        return self.fit.bands.threshold if self.fit.bands else None

    @property
    def made_as(self) -> str:
        """The name that a policy file gives to this kind of rule."""
        return self.saved.kind if self.saved else (self.method and self.method.saved_as) or self.kind

    @property
    def fold_thresholds(self) -> tuple[float | None, ...]:
        """The threshold of each fold's rule. It is empty unless every such rule is at most one threshold."""
        are_cuts = all(fit.bands and fit.decider.rule.banded_score and len(fit.bands.cuts) < 2 for fit in self.by_fold)
        return tuple(fit.decider.rule.threshold for fit in self.by_fold) if are_cuts else ()

    @property
    def shares_prices(self) -> bool:
        """Whether some fold's rule takes the final rule's prices on the constraints, and has none of its own."""
        return bool(self.fit.prices and self.fit.binding) and any(fit.prices is None for fit in self.by_fold)

    def is_bound_by(self, constraints: Iterable[Constraint]) -> bool:
        """Return whether any of these constraints changed the final rule."""
        return any(each in self.fit.binding for each in constraints)

    def when_judged(self, splits: Splits) -> list[Decider]:
        """Return the rule that judges each fold, which was fitted without it, or a list of just the final rule.

        The latter is for a candidate that has no rules by fold.
        """
        return [self.by_fold[fit].decider for fit in splits.judge] if self.by_fold else [self.final]


def fit_candidate(method: Method, model: ScoredModel, judged: Parts | None = None) -> Candidate | None:
    """Fit a method to the tuning rows and to each fold. Return None if it gives no rule for any one of them.

    If only some folds will be `judged`, the final rule stands in for the rules of the others.
    """
    problem = model.problem
    if (final := method.fit(problem, model, problem.splits.tuning)) is None:
        return None
    is_learnt = method.learns(problem)
    folds = problem.splits.fits[:-1] if is_learnt else ()
    fits = (
        method.fit_fold(problem, model, rows, final) if judged is None or fold in judged else final
        for fold, rows in enumerate(folds)
    )
    by_fold = list(filter(None, fits))
    if len(by_fold) < len(folds):
        return None
    differs = [_differs_on_a_crowd(model, final, fit) for fit in by_fold]
    by_fold = [final if is_other else fit for fit, is_other in zip(by_fold, differs, strict=True)]
    return Candidate(
        name=method.policy_name(model.name),
        model=model.name,
        kind=method.name,
        fit=final.after(problem.knock_outs),
        traits=method.traits,
        scores=model.scores,
        by_fold=[fit.after(problem.knock_outs) for fit in by_fold],
        is_learnt=is_learnt,
        method=method,
        cut_in_name=method.cut_in_name,
        shares_a_cut=any(differs),
    )


def _differs_on_a_crowd(model: ScoredModel, final: Fit, fold: Fit) -> bool:
    """Return whether a fold's thresholds and the final ones give different actions to a score that many cases share.

    That happens where a grade or a band lies near the break-even. The cost then hardly depends on its action, but the
    workload does, and the figures of the fold's rule would not be those of the rule that is printed.
    """
    if final.bands is None or fold.bands is None or not len(crowded := model.crowded_scores):
        return False
    ours, theirs = (np.take(x.actions, np.searchsorted(x.cuts, crowded, "right")) for x in (final.bands, fold.bands))
    return bool((ours != theirs).any())
