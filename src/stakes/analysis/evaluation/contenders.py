"""Gathers the policies that an evaluation sets side by side, and finds and labels them by name."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.checks.unbought import unbought
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.baselines import baselines, hindsight
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.method import Fit, with_fallback
from stakes.analysis.fitting.methods.combined import Combined, cases_wanting
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.describe import drawn_at_random, random_draws
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import name_key
from stakes.core.policy import PolicySpec
from stakes.core.results import NO_SCORE
from stakes.core.results.names import with_cut
from stakes.core.rules import Bands
from stakes.core.words import series


class BaselineLabel(NamedTuple):
    """What text calls a baseline, or None if its name will do, and whether it fills a limit by drawing lots."""

    text: str | None = None
    is_random_draw: bool = False


def combined_model(problem: Problem, models: Sequence[ScoredModel]) -> ScoredModel | None:
    """Return the model of two scores together, built on those of each alone, or None if none was asked for."""
    if problem.combined is None:
        return None
    return next(x for x in models if x.scores == problem.combined.scores).combined(problem.combined, models)


def _combined_candidate(model: ScoredModel, *, must_be_judged: bool) -> Candidate | None:
    """Return the rule on two scores, or None if it cannot keep the targets.

    If it would buy the second score for cases that lack it, raise or, unless it `must_be_judged`, return None.
    """
    if (candidate := fit_candidate(Combined(keeps_to_known_scores=not must_be_judged), model)) is None:
        return None
    deciders = [candidate.final, *(fit.decider for fit in candidate.by_fold)] if must_be_judged else []
    if model.second and (wanting := max((cases_wanting(model, each) for each in deciders), default=0)):
        raise unbought(model.problem, model.second.column, model.score, wanting)
    return replace(candidate, method=Combined())


def all_candidates(
    problem: Problem,
    models: Sequence[ScoredModel],
    combined: ScoredModel | None,
    request: Request,
    *,
    is_reported: bool,
) -> list[Candidate]:
    """Return every policy to judge: each model's fitted rules, past decisions, saved rules, baselines and hindsight.

    Raise if there are too many, or if two have one name.
    """
    methods = [*request.methods, *map(Stated, request.thresholds)]
    candidates: list[Candidate] = []
    for model in models:
        candidates += filter(None, (fit_candidate(x, model) for x in methods if x.is_offered(problem, model)))
        if len(models) > 1:
            model.forget_searches()
    if combined and (candidate := _combined_candidate(combined, must_be_judged=is_reported)):
        candidates.append(candidate)
    for rule in request.given:
        decider = replace(with_fallback(problem, rule), overrules=request.overruled.get(rule.column))
        candidates.append(Candidate(f"{rule.column} given", rule.column, "given", Fit(decider)))
    candidates += saved_candidates(problem, request, [each.name for each in candidates])
    limits.check_limit(len(candidates), limits.POLICIES, "policies")
    candidates += [*baselines(problem, seeks_best=request.states_savings), hindsight(problem)]
    if repeated := [name for name, times in Counter(each.name for each in candidates).items() if times > 1]:
        raise StakesError(f"The policy {listing(repeated)} is asked for twice.")
    return candidates


def without_repeated_baseline(scoring: Scoring) -> Scoring:
    """Drop the rule without a score if it decides the judged cases just as some "always" baseline does."""
    baselines = [position for position, each in enumerate(scoring.candidates) if each.traits.is_baseline]
    *always, last = baselines
    is_repeated = scoring.candidates[last].kind == NO_SCORE and any(scoring.moments.are_alike(last, i) for i in always)
    return scoring.without(last) if is_repeated else scoring


def with_baseline_free_of_targets(scoring: Scoring) -> Scoring:
    """Return the scoring with a rule without a score that keeps just the limits, if the targets changed that rule.

    It is for a recommendation that misses the targets. Against a baseline that kept them, its saving would include
    what they cost.
    """
    problem = scoring.problem
    if not any(x.kind == NO_SCORE and x.is_bound_by(problem.constraints.targets) for x in scoring.candidates):
        return scoring
    free = baselines(problem.with_constraints(problem.constraints.just_limits))[-1]
    free = replace(free, traits=replace(free.traits, keeps_targets=False))
    return replace(scoring, candidates=[free if each.kind == NO_SCORE else each for each in scoring.candidates])


def saved_candidates(problem: Problem, request: Request, taken: Sequence[str] = ()) -> list[Candidate]:
    """Return a candidate for each saved policy of the request, with a name that is not among those `taken`."""
    candidates: list[Candidate] = []
    for label, spec in request.saved:
        candidates.append(_saved_candidate(problem, label, spec, [*taken, *(each.name for each in candidates)]))
    return candidates


def _saved_candidate(problem: Problem, label: str, spec: PolicySpec, taken: Sequence[str]) -> Candidate:
    """Return a saved policy as a candidate. Its file's `label` is added to its name if that is `taken`.

    Raise if it decides by a column that is known only after the outcome.
    """
    decider, model = spec.decider, spec.model or label
    if known_after := [name for name in decider.columns if name in problem.known_after]:
        raise StakesError(
            f"{label} decides by {listing(known_after)}, which in these cases gives the outcome away or is named by "
            f"{Arg.KNOWN_AFTER}. Tune the rule again; or, if it is known when the decision is made, say so with "
            f"{Arg.TRUST}."
        )
    rule = decider.rule
    cut = None if rule.threshold is None else f"{rule.threshold:.6g}"
    name = with_cut(f"{model} {Stated.name}", cut)
    file = label if name in taken else None
    if decider.limits(problem.constraints) != decider.limits(spec.constraints) and decider.pricing is None:
        decider = replace(decider, fallback=with_fallback(problem, rule).fallback)
    fit = Fit(decider, rule.reached if isinstance(rule, Bands) else None)
    return Candidate(
        _with_file(name, file),
        model,
        Stated.name,
        fit,
        scores=spec.scores,
        saved=spec,
        cut_in_name=cut,
        file_in_name=file,
    )


def _with_file(name: str, file: str | None) -> str:
    """Return "name (file)", which tells a saved policy from another of that name, or just `name` if `file` is None."""
    return name if file is None else f"{name} ({file})"


def find_policy(
    scoring: Scoring,
    request: Request,
    wanted: str,
    argument: Arg,
    in_text: Mapping[str, str] | None = None,
    of_models: Container[int] = (),
) -> int:
    """Return the position of the one policy that the user's text `wanted` names, or raise an error about `argument`.

    A policy is found by its name or, where that is enough, by its file, what the output calls it, its model, or its
    stated threshold. `in_text` maps each policy's name to what the output calls it, once that is known. A model's name
    then means its own rule among the positions `of_models`. Until then it means the model's one stated or saved rule.
    """
    candidates, key = scoring.candidates, name_key(wanted)
    files = {id(spec): name_key(label) for label, spec in request.saved}
    of_model = [i for i in scoring.choices if key == name_key(candidates[i].model or "")]
    cuts = {i: _with_file(x.cut_in_name, x.file_in_name) for i, x in enumerate(candidates) if x.cut_in_name}
    matches = (
        [i for i in scoring.choices if key in (name_key(candidates[i].name), files.get(id(candidates[i].saved)))]
        or [i for i in scoring.choices if in_text and key == name_key(in_text[candidates[i].name])]
        or [i for i in of_model if i in of_models]
        or [i for i in of_model if candidates[i].kind == Stated.name or candidates[i].saved]
        or of_model
        or [i for i in scoring.choices if key == name_key(baseline_label(scoring, i).text or "")]
        or [i for i in scoring.choices if i in cuts and key == name_key(cuts[i])]
    )
    if len(matches) > 1:
        several = listing([candidates[i].name for i in matches])
        raise StakesError(f"{argument.given(quoted(wanted))} does not name one policy. It could be any of {several}.")
    if not matches:
        names = [candidates[i].name for i in scoring.choices]
        raise StakesError(
            f"{argument.given(quoted(wanted))} does not name one policy.{suggestion(wanted, names)} "
            f"The policies are {listing(names)}."
        )
    return matches[0]


def baseline_label(scoring: Scoring, policy: int) -> BaselineLabel:
    """Return a label that says what the baseline at position `policy` really does, where its name would mislead.

    Under a capacity, "always decline" is a random draw, and with knock-outs it may be "decline all but the knock-outs".
    The label's text is None if the name will do, or if the policy is no baseline.
    """
    problem, candidate = scoring.problem, scoring.candidates[policy]
    if not candidate.traits.is_baseline:
        return BaselineLabel()
    decider, actions, knock_outs = candidate.final, problem.costs.actions, problem.knock_outs
    limits = decider.limits(problem.constraints)
    if decider.pricing and (columns := dict.fromkeys([*decider.columns, *limits.columns])):
        return BaselineLabel(f"go by {series(columns)} alone")
    uses = scoring.moments.decisions[policy].allocation.limit_uses
    is_full = {use.limit for use in uses if use.runs_out}
    if drawn := [limit for limit in drawn_at_random(decider, limits, problem.costs) if limit in is_full]:
        label = random_draws(decider, drawn, limits.per)
        rest = decider.overflow(limits.unlimited(len(actions))).constant
        # Of two actions, it goes without saying that the rest get the milder one.
        if rest is not None and (len(actions) > 2 or (problem.sides and rest != problem.sides.order[0])):
            label += f", {actions[int(rest)]} the rest"
        return BaselineLabel(f"{label}, knock-outs first" if knock_outs else label, is_random_draw=True)
    action = int(decider.rule.term.constant or 0)
    if any(rule.action != action for rule in knock_outs):
        return BaselineLabel(f"{actions[action]} all but the knock-outs")
    if problem.unseen and problem.unseen.action != action:
        return BaselineLabel(f"{actions[action]} every judged case")
    return BaselineLabel()
