"""From a study to findings: fit the rules, judge them, and say how sure the result is."""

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
from stakes.analysis.evaluation.caveats import capacity_caveats, study_caveats, too_good, unused_actions
from stakes.analysis.evaluation.drift import drift, refitted_kind, same_costs
from stakes.analysis.evaluation.explanation import diagnose, favoured_by
from stakes.analysis.evaluation.floors import floor_findings, meets_floors, passes_floors
from stakes.analysis.evaluation.model_summary import describe_model, rank_models
from stakes.analysis.evaluation.preparation import require_groups
from stakes.analysis.evaluation.retuning import retuner
from stakes.analysis.evaluation.scoring import Trial
from stakes.analysis.evaluation.segments import segment_caveats, segments
from stakes.analysis.evaluation.utilisation import baseline_label, capacity_curve, capacity_use, over_capacity
from stakes.analysis.evaluation.verdicts import differences, sampling_caveats, with_intervals
from stakes.analysis.fitting.candidates import Candidate, ModelRules, unranked, yardsticks
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Study
from stakes.analysis.sensitivity.what_if import with_what_if
from stakes.core import limits
from stakes.core.costs import CostTable, two_shares
from stakes.core.describe import describe
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.labels import name_key
from stakes.core.policy import PolicySpec, Promise
from stakes.core.results import Band, Caveat, Drift, Findings, PolicyResult
from stakes.core.rules import Bands, Given
from stakes.io.cases import FOLDS

_TIE = 1e-12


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
    def __init__(self, study: Study, request: Request) -> None:
        if PREVALENCE in request.vary and study.capacity and not request.retune:
            raise StakesError("A prevalence changes who fits within --capacity, so --vary prevalence needs --retune.")
        require_groups(study, request.by)
        self.study, self.request = study, request
        self.models = [ModelRules(study, model, request.thresholds) for model in study.models]
        candidates = [candidate for rules in self.models for candidate in rules.all()]
        candidates += [Candidate(f"{x.column} given", x.column, "given", [unranked(study, x)]) for x in request.given]
        for label, spec in request.saved:
            candidates.append(_saved_candidate(study, label, spec, [each.name for each in candidates]))
        limits.check_limit(len(candidates), limits.POLICIES, "policies")
        models = list(dict.fromkeys(candidate.model for candidate in candidates if candidate.model))
        fixed, self._fixed_cost_caveats = pricing.fixed_costs(study.costs, models)
        candidates += yardsticks(study)
        if repeated := [name for name, times in Counter(each.name for each in candidates).items() if times > 1]:
            raise StakesError(f"The policy {listing(repeated)} is asked for twice.")
        self.trial = Trial(study, candidates, fixed, study.volume)
        self.current = None if request.current is None else self.find(request.current, "--current")

    def find(self, wanted: str, option: str) -> int:
        """A policy by its name or, where that is enough, by its column or file."""
        candidates, key = self.trial.candidates[:-1], name_key(wanted)
        files = {id(spec): name_key(label) for label, spec in self.request.saved}
        found = [i for i, each in enumerate(candidates) if key in (name_key(each.name), files.get(id(each.saved)))]
        found = found or [i for i, each in enumerate(candidates) if key == name_key(each.model or "")]
        found = found or [i for i in range(len(candidates)) if key == name_key(baseline_label(self.trial, i) or "")]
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
        given = {x.name: x.final.rule for x in self.trial.candidates if isinstance(x.final.rule, Given)}
        return {name: caveat for name, rule in given.items() if (caveat := over_capacity(self.study, name, rule))}

    @cached_property
    def eligible(self) -> list[str]:
        """The policies that may be recommended. If none passes the floors, they are set aside."""
        names = [each.name for each in self.trial.candidates[:-1]]
        possible = [name for name in names if name not in self.over_capacity]
        return [name for name in possible if passes_floors(self.trial, names.index(name))] or possible

    def ranking_costs(self) -> dict[str, Fraction]:
        policies = (policy for policy in self.trial.policies if policy.name in self.eligible)
        return {policy.name: getattr(policy, self.trial.ranked_by) for policy in policies}

    def findings(self) -> Findings:
        study, trial = self.study, self.trial
        at_work = [i for i, x in enumerate(trial.candidates) if x.kind == "given" or x.saved or i == self.current]
        unseen = [caveat for position in at_work for caveat in require_observed(trial, position)]
        baselines = [i for i, each in enumerate(trial.candidates) if each.kind == "always"]
        best = pricing.cheapest(self.ranking_costs(), _TIE)
        # Of equally cheap policies, keep today's, or else take one that needs no model.
        simplest = [trial.candidates[i].name for i in (self.current, *baselines) if i is not None]
        winner = trial.position(next(name for name in (*simplest, *best) if name in best))
        allowed = [i for i in baselines if trial.policies[i].name in self.eligible] or baselines
        cheapest_baseline = min(allowed, key=lambda i: getattr(trial.policies[i], trial.ranked_by))
        reference = cheapest_baseline if self.current is None else self.current
        refitted = [each.fitted and len(each.deciders) > 1 for each in trial.candidates]
        doubt = Uncertainty(trial.ledger, range(len(trial.candidates) - 1), refitted)
        aucs, auc_tests = rank_models(trial, self.models)
        described = [describe_model(trial, doubt, rules, aucs.get(rules.model.name)) for rules in self.models]
        policies = self._policies(doubt, baselines, {name: auc.value for name, auc in aucs.items()})
        groups, (floors, floor_caveats) = segments(trial, reference), floor_findings(trial, policies)
        promises, promise_caveats = self._promises()
        findings = Findings(
            command="evaluate",
            costs=study.costs,
            positive=None if study.positive is None else study.costs.outcomes[study.positive],
            flag=study.costs.actions[study.sides.order[-1]] if study.sides else None,
            basis=policies[0].basis,
            policies=tuple(policies),
            best=best,
            recommended=policies[winner].name,
            reference=policies[reference].name,
            ranked_by=trial.ranked_by,
            favoured_by=favoured_by(policies, trial.ranked_by),
            caveats=(
                *too_good(study, policies),
                *unseen,
                *promise_caveats,
                *self.over_capacity.values(),
                *never_missed(study, policies),
                *study_caveats(study, self.request.in_sample),
                *floor_caveats,
                *(caveat for _, caveats in described for caveat in caveats),
                *sampling_caveats(trial, doubt, winner, reference),
                *unused_actions(study, policies),
                *capacity_caveats(study, policies, self.request.rows_chosen),
                *segment_caveats(groups, winner, policies[reference].label or policies[reference].name),
                *self._fixed_cost_caveats,
            ),
            diagnosis=tuple(diagnose(study.costs, study.sides, policies, trial.ranked_by)),
            volume=study.volume,
            prevalence=study.shares[study.positive or 0] if study.shares else None,
            folds=FOLDS if policies[0].basis == "cross-validated" else None,
            seed=study.seed,
            differences=tuple(differences(trial, doubt, winner)),
            auc_tests=tuple(auc_tests),
            models=tuple(model for model, _ in described),
            by=self.request.by,
            segments=tuple(each for each in groups if not each.pooled),
            pooled_segments=tuple(each for each in groups if each.pooled),
            capacity_curve=capacity_curve(trial),
            floors=floors,
            drift=tuple(row for row in promises if not row.pooled),
            pooled_drift=tuple(row for row in promises if row.pooled),
            sources=tuple(study.cases.sources),
            sums={
                each.name: tuple(tuple(tuple(float(x or 0) for x in cell) for cell in row) for row in sums)
                for each, sums in zip(trial.candidates, trial.sums, strict=True)
            },
        )
        retune = self._retuned if self.request.retune else None
        rival = retuner(trial, winner, self.models, self.eligible)
        book = trial.book(self.eligible)
        if not policies[reference].eligible:
            book = replace(book, reference=trial.book([policies[reference].name]))
        return with_what_if(findings, book, self.request.vary, retune, rival)

    def _promises(self) -> tuple[list[Drift], list[Caveat]]:
        """Whether each saved policy held."""
        rows: list[Drift] = []
        caveats: list[Caveat] = []
        for position, candidate in enumerate(self.trial.candidates):
            if candidate.saved and same_costs(candidate.saved.costs, self.study.costs):
                found, late = drift(self.trial, position, candidate.saved)
                rows, caveats = rows + found, caveats + late
            elif candidate.saved:
                message = f"{candidate.name} made its promise under other costs, so that is not checked."
                caveats.append(Caveat("other-costs", message))
        return rows, caveats

    def _retuned(self, costs: CostTable, prevalence: Fraction | None) -> dict[str, Fraction]:
        study = replace(self.study, costs=costs)
        if prevalence is not None:
            study = replace(study, shares=two_shares(prevalence, study.positive))
        return Evaluation(study, self.request).ranking_costs()

    def _policies(self, doubt: Uncertainty, baselines: Sequence[int], aucs: Mapping[str, float]) -> list[PolicyResult]:
        study, trial, tunings = self.study, self.trial, self.trial.tunings()
        against = [*baselines, *({self.current} - {None, *baselines})]
        likeliest = {each.model: i for i, each in enumerate(trial.candidates) if each.kind == "most-likely"}
        surveys = {rules.model.name: rules.survey for rules in self.models if len(study.costs.actions) == 2}
        policies = []
        for position, policy in enumerate(with_intervals(trial, doubt, [i for i in against if i is not None])):
            candidate = trial.candidates[position]
            before = likeliest.get(candidate.model) if self.current is None else self.current
            before = None if before == position or candidate.kind == "perfect" else before
            survey = surveys.get(candidate.model or "") if candidate.kind == "tuned" else None
            tuning, tuning_metrics = tunings.get(candidate.name, (None, None))
            per = [study.capacity.per] if study.capacity and study.capacity.per else []
            policies.append(
                replace(
                    policy,
                    metrics=replace(policy.metrics, auc=aucs.get(candidate.model or "") if candidate.scores else None),
                    threshold=candidate.bands.threshold if candidate.bands else None,
                    description=describe(
                        candidate.final, study.capacity, study.costs, (candidate.saved or candidate).kind
                    ),
                    reads=(*candidate.final.columns, *per) if candidate.model else (),
                    bands=_bands(candidate.bands, study.costs) if candidate.bands else (),
                    tied_thresholds=candidate.ties,
                    tuning=tuning,
                    tuning_metrics=tuning_metrics,
                    fold_thresholds=candidate.fold_thresholds,
                    stability=curves.stability(survey, doubt.design_effect(position)) if survey else None,
                    swaps=() if before is None else trial.swaps(before, position),
                    swaps_against=None if before is None else trial.candidates[before].name,
                    capacity=capacity_use(trial, position),
                    meets_floors=meets_floors(study, policy),
                    within_capacity=policy.name not in self.over_capacity if study.capacity else None,
                    eligible=policy.name in self.eligible,
                    label=baseline_label(trial, position),
                )
            )
        return policies

    def specs(self, findings: Findings, actual: str) -> dict[str, PolicySpec]:
        """Every policy that can decide new cases, with what it now promises."""
        study, trial, cases = self.study, self.trial, float(self.trial.cases)
        sizes = study.sizes(study.design.judged) * study.factors(study.design.judged)
        own = {(each.model, each.kind): i for i, each in enumerate(trial.candidates)}
        as_chances = {rules.model.name for rules in self.models if rules.probabilities}
        specs = {}
        for position, (candidate, policy) in enumerate(zip(trial.candidates, findings.policies, strict=True)):
            if candidate.kind in ("given", "perfect"):
                continue
            refitted = own.get((candidate.model, refitted_kind(candidate.final)))
            low, high = (None if x is None else float(x - policy.fixed_cost) / cases for x in (policy.low, policy.high))
            fixed = {model: cost for model, cost in trial.fixed_costs.items() if model == candidate.model}
            promise = Promise(
                date=date.today().isoformat(),
                source=" and ".join(source.name for source in study.cases.sources),
                basis=policy.basis,
                cases=cases,
                cost_per_case=trial.running_cost(position),
                low=low,
                high=high,
                action_shares=tuple(float(count or 0) / cases for count in policy.workload.values()),
                outcome_shares=tuple((sizes / sizes.sum()).tolist()),
                auc=None if policy.metrics.auc is None else float(policy.metrics.auc),
                refitted_cost_per_case=None if refitted is None else trial.running_cost(refitted),
            )
            specs[candidate.name] = PolicySpec(
                name=candidate.name,
                model=candidate.model,
                kind=(candidate.saved or candidate).kind,
                scores=candidate.scores,
                decider=candidate.final,
                capacity=study.capacity,
                costs=replace(study.costs, fixed_costs=fixed, arrays={}),
                actual=actual,
                positive=study.positive,
                flag=study.sides.order[-1] if study.sides else None,
                promise=promise,
                probabilities=candidate.saved.probabilities if candidate.saved else candidate.model in as_chances,
            )
        return specs


def _saved_candidate(study: Study, label: str, spec: PolicySpec, taken: Sequence[str]) -> Candidate:
    decider, model = spec.decider, spec.model or label
    if hindsight := [name for name in decider.columns if name in study.known_after]:
        raise StakesError(
            f"{label} decides by {listing(hindsight)}, which in these cases gives the outcome away or is named by "
            "--known-after. Tune the rule again; or, if it is known when the decision is made, say so with --trust."
        )
    bands = decider.rule.reached if isinstance(decider.rule, Bands) else None
    name = f"{model} stated"
    if bands and bands.threshold is not None:
        name += f" @ {bands.threshold:.6g}"
    if study.capacity != spec.capacity and decider.pricing is None:
        decider = unranked(study, decider.rule)
    name = f"{name} ({label})" if name in taken else name
    return Candidate(name, model, "stated", [decider], spec.scores, bands=bands, saved=spec)


def _bands(rule: Bands, costs: CostTable) -> tuple[Band, ...]:
    edges = [None, *map(rule.score.turned, rule.cuts), None]
    turn = -1 if rule.score.lower_is_positive else 1
    return tuple(Band(costs.actions[a], *edges[i : i + 2][::turn]) for i, a in enumerate(rule.actions))[::turn]
