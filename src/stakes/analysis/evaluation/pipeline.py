"""From a problem to findings: fit the rules, judge them, and say how sure the result is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction
from functools import cached_property

from stakes.analysis.checks.unobserved import never_missed, require_observed
from stakes.analysis.costing import pricing
from stakes.analysis.costing.repricing import PREVALENCE
from stakes.analysis.evaluation import curves
from stakes.analysis.evaluation.caveats import capacity_caveats, problem_caveats, too_good, unused_actions
from stakes.analysis.evaluation.drift import drift, refitted_kind, same_costs
from stakes.analysis.evaluation.explanation import diagnose, favoured_by
from stakes.analysis.evaluation.floors import floor_findings, meets_floors, passes_floors
from stakes.analysis.evaluation.model_summary import describe_model, rank_models
from stakes.analysis.evaluation.preparation import require_groups
from stakes.analysis.evaluation.retuning import retuner
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.segments import segment_caveats, segments
from stakes.analysis.evaluation.utilisation import baseline_label, capacity_curve, capacity_use, over_capacity
from stakes.analysis.evaluation.verdicts import differences, sampling_caveats, with_intervals
from stakes.analysis.fitting.candidates import Candidate, ModelRules, references, unranked
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Problem
from stakes.analysis.sensitivity.what_if import with_what_if
from stakes.core import limits, tolerances
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, two_shares
from stakes.core.describe import describe
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import name_key
from stakes.core.policy import PolicySpec, Promise
from stakes.core.results import Band, Caveat, Drift, Findings, PolicyResult
from stakes.core.rules import Bands, Given
from stakes.io.cases import FOLDS


@dataclass(frozen=True)
class Request:
    """What to compare beside each model's own rules, and what to ask of the comparison."""

    thresholds: Sequence[float] = ()
    given: Sequence[Given] = ()
    saved: Sequence[tuple[str, PolicySpec]] = ()
    current: str | None = None
    vary: Sequence[str] = ()
    retune: bool = False
    by: str | None = None
    in_sample: bool = False
    rows_chosen: bool = False


class Evaluation:
    def __init__(self, problem: Problem, request: Request) -> None:
        if PREVALENCE in request.vary and problem.capacity and not request.retune:
            raise StakesError(
                f"A prevalence changes who fits within {Arg.CAPACITY}, so {Arg.VARY.given('prevalence')} needs "
                f"{Arg.RETUNE}."
            )
        require_groups(problem, request.by)
        self.problem, self.request = problem, request
        self.models = [ModelRules(problem, model, request.thresholds) for model in problem.models]
        candidates = [candidate for rules in self.models for candidate in rules.all()]
        candidates += [Candidate(f"{x.column} given", x.column, "given", [unranked(problem, x)]) for x in request.given]
        for label, spec in request.saved:
            candidates.append(_saved_candidate(problem, label, spec, [each.name for each in candidates]))
        limits.check_limit(len(candidates), limits.POLICIES, "policies")
        models = list(dict.fromkeys(candidate.model for candidate in candidates if candidate.model))
        fixed, self._fixed_cost_caveats = pricing.fixed_costs(problem.costs, models)
        candidates += references(problem)
        if repeated := [name for name, times in Counter(each.name for each in candidates).items() if times > 1]:
            raise StakesError(f"The policy {listing(repeated)} is asked for twice.")
        self.scoring = Scoring(problem, candidates, fixed, problem.volume)
        self.current = None if request.current is None else self.find(request.current, Arg.CURRENT)

    def find(self, wanted: str, option: str) -> int:
        """A policy by its name or, where that is enough, by its column or file."""
        candidates, key = self.scoring.candidates[:-1], name_key(wanted)
        files = {id(spec): name_key(label) for label, spec in self.request.saved}
        found = [i for i, each in enumerate(candidates) if key in (name_key(each.name), files.get(id(each.saved)))]
        found = found or [i for i, each in enumerate(candidates) if key == name_key(each.model or "")]
        found = found or [i for i in range(len(candidates)) if key == name_key(baseline_label(self.scoring, i) or "")]
        if len(found) != 1:
            names = [each.name for each in candidates]
            raise StakesError(
                f"{option} {quoted(wanted)} does not name one policy.{suggestion(wanted, names)} "
                f"The policies are {listing(names)}."
            )
        return found[0]

    @cached_property
    def over_capacity(self) -> dict[str, Caveat]:
        """By the name of each policy that is."""
        given = {x.name: x.final.rule for x in self.scoring.candidates if isinstance(x.final.rule, Given)}
        return {name: caveat for name, rule in given.items() if (caveat := over_capacity(self.problem, name, rule))}

    @cached_property
    def eligible(self) -> list[str]:
        """The policies that may be recommended. If none passes the floors, they are set aside."""
        names = [each.name for each in self.scoring.candidates[:-1]]
        possible = [name for name in names if name not in self.over_capacity]
        return [name for name in possible if passes_floors(self.scoring, names.index(name))] or possible

    def ranking_costs(self) -> dict[str, Fraction]:
        policies = (policy for policy in self.scoring.policies if policy.name in self.eligible)
        return {policy.name: getattr(policy, self.scoring.ranked_by) for policy in policies}

    def findings(self) -> Findings:
        problem, scoring = self.problem, self.scoring
        at_work = [i for i, x in enumerate(scoring.candidates) if x.kind == "given" or x.saved or i == self.current]
        unseen = [caveat for position in at_work for caveat in require_observed(scoring, position)]
        baselines = [i for i, each in enumerate(scoring.candidates) if each.kind == "always"]
        best = pricing.cheapest(self.ranking_costs(), tolerances.POLICY_TOTALS)
        # Of equally cheap policies, keep today's, or else take one that needs no model.
        simplest = [scoring.candidates[i].name for i in (self.current, *baselines) if i is not None]
        winner = scoring.position(next(name for name in (*simplest, *best) if name in best))
        allowed = [i for i in baselines if scoring.policies[i].name in self.eligible] or baselines
        cheapest_baseline = min(allowed, key=lambda i: getattr(scoring.policies[i], scoring.ranked_by))
        reference = cheapest_baseline if self.current is None else self.current
        refitted = [each.fitted and len(each.deciders) > 1 for each in scoring.candidates]
        uncertainty = Uncertainty(scoring.moments, range(len(scoring.candidates) - 1), refitted)
        aucs, auc_tests = rank_models(scoring, self.models)
        described = [describe_model(scoring, uncertainty, rules, aucs.get(rules.model.name)) for rules in self.models]
        policies = self._policies(uncertainty, baselines, {name: auc.value for name, auc in aucs.items()})
        groups, (floors, floor_caveats) = segments(scoring, reference), floor_findings(scoring, policies)
        promises, promise_caveats = self._promises()
        findings = Findings(
            command="evaluate",
            costs=problem.costs,
            positive=None if problem.positive is None else problem.costs.outcomes[problem.positive],
            flag=problem.costs.actions[problem.sides.order[-1]] if problem.sides else None,
            basis=policies[0].basis,
            policies=tuple(policies),
            best=best,
            recommended=policies[winner].name,
            reference=policies[reference].name,
            ranked_by=scoring.ranked_by,
            favoured_by=favoured_by(policies, scoring.ranked_by),
            caveats=(
                *too_good(problem, policies),
                *unseen,
                *promise_caveats,
                *self.over_capacity.values(),
                *never_missed(problem, policies),
                *problem_caveats(problem, self.request.in_sample),
                *floor_caveats,
                *(caveat for _, caveats in described for caveat in caveats),
                *sampling_caveats(scoring, uncertainty, winner, reference),
                *unused_actions(problem, policies),
                *capacity_caveats(problem, policies, self.request.rows_chosen),
                *segment_caveats(groups, winner, policies[reference].label or policies[reference].name),
                *self._fixed_cost_caveats,
            ),
            diagnosis=tuple(diagnose(problem.costs, problem.sides, policies, scoring.ranked_by)),
            volume=problem.volume,
            prevalence=problem.shares[problem.positive or 0] if problem.shares else None,
            folds=FOLDS if policies[0].basis == "cross-validated" else None,
            seed=problem.seed,
            differences=tuple(differences(scoring, uncertainty, winner)),
            auc_tests=tuple(auc_tests),
            models=tuple(model for model, _ in described),
            by=self.request.by,
            segments=tuple(each for each in groups if not each.pooled),
            pooled_segments=tuple(each for each in groups if each.pooled),
            capacity_curve=capacity_curve(scoring),
            floors=floors,
            drift=tuple(row for row in promises if not row.pooled),
            pooled_drift=tuple(row for row in promises if row.pooled),
            sources=tuple(problem.cases.sources),
            sums={
                each.name: tuple(tuple(tuple(float(x or 0) for x in cell) for cell in row) for row in sums)
                for each, sums in zip(scoring.candidates, scoring.sums, strict=True)
            },
        )
        retune = self._retuned if self.request.retune else None
        rival = retuner(scoring, winner, self.models, self.eligible)
        repricer = scoring.repricer(self.eligible)
        if not policies[reference].eligible:
            repricer = replace(repricer, reference=scoring.repricer([policies[reference].name]))
        return with_what_if(findings, repricer, self.request.vary, retune, rival)

    def _promises(self) -> tuple[list[Drift], list[Caveat]]:
        """Whether each saved policy held."""
        rows: list[Drift] = []
        caveats: list[Caveat] = []
        for position, candidate in enumerate(self.scoring.candidates):
            if candidate.saved and same_costs(candidate.saved.costs, self.problem.costs):
                found, late = drift(self.scoring, position, candidate.saved)
                rows, caveats = rows + found, caveats + late
            elif candidate.saved:
                message = f"{candidate.name} made its promise under other costs, so that is not checked."
                caveats.append(Caveat("other-costs", message))
        return rows, caveats

    def _retuned(self, costs: CostTable, prevalence: Fraction | None) -> dict[str, Fraction]:
        problem = replace(self.problem, costs=costs)
        if prevalence is not None:
            problem = replace(problem, shares=two_shares(prevalence, problem.positive))
        return Evaluation(problem, self.request).ranking_costs()

    def _policies(
        self, uncertainty: Uncertainty, baselines: Sequence[int], aucs: Mapping[str, float]
    ) -> list[PolicyResult]:
        problem, scoring, tunings = self.problem, self.scoring, self.scoring.tunings()
        against = [*baselines, *({self.current} - {None, *baselines})]
        likeliest = {each.model: i for i, each in enumerate(scoring.candidates) if each.kind == "most-likely"}
        threshold_costs_by_model = {
            rules.model.name: rules.threshold_costs for rules in self.models if len(problem.costs.actions) == 2
        }
        policies = []
        for position, policy in enumerate(with_intervals(scoring, uncertainty, [i for i in against if i is not None])):
            candidate = scoring.candidates[position]
            before = likeliest.get(candidate.model) if self.current is None else self.current
            before = None if before == position or candidate.kind == "perfect" else before
            threshold_costs = threshold_costs_by_model.get(candidate.model or "") if candidate.kind == "tuned" else None
            tuning, tuning_metrics = tunings.get(candidate.name, (None, None))
            per = [problem.capacity.per] if problem.capacity and problem.capacity.per else []
            policies.append(
                replace(
                    policy,
                    metrics=replace(policy.metrics, auc=aucs.get(candidate.model or "") if candidate.scores else None),
                    threshold=candidate.bands.threshold if candidate.bands else None,
                    description=describe(
                        candidate.final, problem.capacity, problem.costs, (candidate.saved or candidate).kind
                    ),
                    reads=(*candidate.final.columns, *per) if candidate.model else (),
                    bands=_bands(candidate.bands, problem.costs) if candidate.bands else (),
                    tied_thresholds=candidate.ties,
                    tuning=tuning,
                    tuning_metrics=tuning_metrics,
                    fold_thresholds=candidate.fold_thresholds,
                    stability=curves.stability(threshold_costs, uncertainty.design_effect(position))
                    if threshold_costs
                    else None,
                    swaps=() if before is None else scoring.swaps(before, position),
                    swaps_against=None if before is None else scoring.candidates[before].name,
                    capacity=capacity_use(scoring, position),
                    meets_floors=meets_floors(problem, policy),
                    within_capacity=policy.name not in self.over_capacity if problem.capacity else None,
                    eligible=policy.name in self.eligible,
                    label=baseline_label(scoring, position),
                )
            )
        return policies

    def specs(self, findings: Findings, actual: str) -> dict[str, PolicySpec]:
        """Every policy that can decide new cases, with what it now promises."""
        problem, scoring, cases = self.problem, self.scoring, float(self.scoring.cases)
        sizes = problem.totals.sizes(problem.splits.judged) * problem.population.factors(problem.splits.judged)
        own = {(each.model, each.kind): i for i, each in enumerate(scoring.candidates)}
        as_chances = {rules.model.name for rules in self.models if rules.probabilities}
        specs = {}
        for position, (candidate, policy) in enumerate(zip(scoring.candidates, findings.policies, strict=True)):
            if candidate.kind in ("given", "perfect"):
                continue
            refitted = own.get((candidate.model, refitted_kind(candidate.final)))
            low, high = (None if x is None else float(x - policy.fixed_cost) / cases for x in (policy.low, policy.high))
            fixed = {model: cost for model, cost in scoring.fixed_costs.items() if model == candidate.model}
            promise = Promise(
                date=date.today().isoformat(),
                source=" and ".join(source.name for source in problem.cases.sources),
                basis=policy.basis,
                cases=cases,
                cost_per_case=scoring.running_cost(position),
                low=low,
                high=high,
                action_shares=tuple(float(count or 0) / cases for count in policy.workload.values()),
                outcome_shares=tuple((sizes / sizes.sum()).tolist()),
                auc=None if policy.metrics.auc is None else float(policy.metrics.auc),
                refitted_cost_per_case=None if refitted is None else scoring.running_cost(refitted),
            )
            specs[candidate.name] = PolicySpec(
                name=candidate.name,
                model=candidate.model,
                kind=(candidate.saved or candidate).kind,
                scores=candidate.scores,
                decider=candidate.final,
                capacity=problem.capacity,
                costs=replace(problem.costs, fixed_costs=fixed, arrays={}),
                actual=actual,
                positive=problem.positive,
                flag=problem.sides.order[-1] if problem.sides else None,
                promise=promise,
                probabilities=candidate.saved.probabilities if candidate.saved else candidate.model in as_chances,
            )
        return specs


def _saved_candidate(problem: Problem, label: str, spec: PolicySpec, taken: Sequence[str]) -> Candidate:
    decider, model = spec.decider, spec.model or label
    if hindsight := [name for name in decider.columns if name in problem.known_after]:
        raise StakesError(
            f"{label} decides by {listing(hindsight)}, which in these cases gives the outcome away or is named by "
            f"{Arg.KNOWN_AFTER}. Tune the rule again; or, if it is known when the decision is made, say so with "
            f"{Arg.TRUST}."
        )
    bands = decider.rule.reached if isinstance(decider.rule, Bands) else None
    name = f"{model} stated"
    if bands and bands.threshold is not None:
        name += f" @ {bands.threshold:.6g}"
    if problem.capacity != spec.capacity and decider.pricing is None:
        decider = unranked(problem, decider.rule)
    name = f"{name} ({label})" if name in taken else name
    return Candidate(name, model, "stated", [decider], spec.scores, bands=bands, saved=spec)


def _bands(rule: Bands, costs: CostTable) -> tuple[Band, ...]:
    edges = [None, *map(rule.score.turned, rule.cuts), None]
    turn = -1 if rule.score.lower_is_positive else 1
    return tuple(Band(costs.actions[a], *edges[i : i + 2][::turn]) for i, a in enumerate(rule.actions))[::turn]
