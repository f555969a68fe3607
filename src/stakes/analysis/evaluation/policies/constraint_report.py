"""Reports on each constraint: its use, its slack, the chance that it holds, its price and its cost."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.analysis.capacity.allocation import Contender, allocate
from stakes.analysis.capacity.places import LimitUse
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.compliance import Compliance
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.recommendation import Eligibility, Shortlist
from stakes.analysis.evaluation.team_size import with_team
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.methods.combined import Combined
from stakes.analysis.fitting.methods.constrained import Constrained, method_within
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array
from stakes.core.constraints import FLOORS, ONE, Constraint, Constraints, Limit
from stakes.core.numbers import Number, denoised, figure, percent_beside
from stakes.core.results import Caveat, ConstraintResult, Findings, Floors, TargetResult
from stakes.core.words import series

# On more cases than this, a fold's calibration is so near the final one that another pass would gain nothing.
_CASES_FOR_FOLDS_TO_AGREE = 1_000_000


def add_constraints(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add how the chosen or recommended policy stands against each limit and target, and what each costs it."""
    return replace(findings, constraints=ConstraintReport.of(evaluation).results())


def add_floors(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add the summary of the targets, and warn of each model whose rule misses them. It follows `add_constraints`."""
    report = ConstraintReport.of(evaluation)
    return replace(findings, caveats=tuple(report.caveats()), floors=report.floors(findings.constraints))


@dataclass(frozen=True)
class ConstraintReport:
    """Reports how the described policy, at position `chosen` in `scoring`, stands against the constraints."""

    scoring: Scoring
    eligibility: Eligibility
    shortlist: Shortlist
    models: Sequence[ScoredModel]
    chosen: int

    @classmethod
    def of(cls, evaluation: JudgedEvaluation) -> "ConstraintReport":
        """Return the report on how the evaluation's chosen or recommended policy stands against the constraints."""
        return cls(
            evaluation.scoring,
            evaluation.eligibility,
            evaluation.shortlist,
            evaluation.fitted_models,
            evaluation.described,
        )

    @property
    def _candidate(self) -> Candidate:
        """The policy that the report is about: the one that the user chose, or else the recommended one."""
        return self.scoring.candidates[self.chosen]

    @property
    def _model(self) -> ScoredModel | None:
        """The model of the policy that the report is about, or None if its rule was not fitted in this run."""
        return next((x for x in self.models if self._candidate.method and x.name == self._candidate.model), None)

    def results(self) -> tuple[ConstraintResult, ...]:
        """Return each limit's and then each target's result: its use, whether it binds, its price and what it costs."""
        constraints = self.scoring.problem.constraints
        in_batch = self._candidate.final.limits(constraints).limits
        on_average = Compliance(self.scoring, constraints.only(each for each in constraints if each not in in_batch))
        rates = on_average.rates(self.chosen)
        chances = dict(zip(rates, on_average.chances(self.chosen).tolist() if rates else (), strict=True))
        final_rates = on_average.final_rates(self.chosen) if self._candidate.by_fold else {}
        results = []
        for each in constraints:
            used = self._use_of(each) if isinstance(each, Limit) else rates[each]
            chance, binds, price = (
                self._batch_standing(each) if each in in_batch else (chances[each], *self._binds_and_price(each))
            )
            if binds is False and self._model is None and self._holds_back_a_model(each):
                binds, price = None, None
            elif binds is False and self._problem_without(each).constraints != self._in_force.without(each):
                binds, price = True, None  # It changed the size of the team.
            slack = None if used is None else denoised(float(each.bound) - used) * (1 if each.is_upper_bound else -1)
            results.append(
                ConstraintResult(
                    name=each.name,
                    kind=each.kind,
                    bound=each.bound,
                    used=used,
                    used_by_final_rule=None if isinstance(each, Limit) else final_rates.get(each),
                    slack=slack and round(slack, 12),
                    kept=each.is_kept_at(used),
                    binds=binds,
                    price=price,
                    cost=self._cost_of(each) if binds else None if binds is None else 0,
                    chance=chance,
                    in_batch=each in in_batch,
                    constraint=each,
                )
            )
        return tuple(results)

    def _holds_back_a_model(self, constraint: Constraint) -> bool:
        """Return whether the constraint binds the fitted rule of some shortlisted model.

        If so, a policy without a model may be the best only because of it, although it does not bind that policy.
        """
        scoring = self.scoring
        return any(
            constraint in scoring.candidates[position].fit.binding
            or any(
                use.limit == constraint and use.runs_out
                for use in scoring.moments.decisions[position].allocation.limit_uses
            )
            for position in self.shortlist.policies
            if scoring.candidates[position].method
        )

    def _use_of(self, limit: Limit) -> float:
        """Return how much of the limit the policy uses in an average batch, in the limit's own unit.

        Cases without outcomes count too.
        """
        problem, moments = self.scoring.problem, self.scoring.moments
        pool = problem.pool(moments.parts)
        used = moments.workload(self.chosen, limit).sum() + pool.taken_by_unseen(limit) @ pool.share_of_batch
        unseen = pool.unseen[ONE].sum(axis=1) @ pool.share_of_batch if pool.unseen else 0
        return float(f"{used / (moments.weight + unseen if limit.is_share else pool.batches):.11g}")

    def _batch_standing(self, constraint: Constraint) -> tuple[float, bool, float | None]:
        """Return how the policy stands against a limit that is filled batch by batch, as three values.

        They are the share of batches that keep to it; whether it turns cases away or causes overtime in any; and the
        mean over batches of its shadow price, the value of one more unit, which is None if it binds but that is
        unknown.
        """
        moments = self.scoring.moments
        [use] = (each for each in moments.decisions[self.chosen].allocation.limit_uses if each.limit == constraint)
        has_cases = self.scoring.problem.pool(moments.parts).sizes > 0
        is_over = use.is_exceeded_by(moments.workload(self.chosen, use.limit))
        if self._candidate.final.rule.is_already_made and self.chosen not in self.eligibility.over_limit:
            is_over &= use.limit.price_cap is not None  # Part of a batch may pass its share where the whole does not.
        turns_away = use.turns_away is not None and use.turns_away[has_cases].any()
        binds = bool(turns_away or (use.limit.price_cap and is_over.any()))
        values = self._final_slot_values(use) if binds else use.slot_values
        price = float(values[has_cases].mean()) if values is not None else None if binds else 0.0
        return float(1 - is_over[has_cases].mean()), binds, price

    def _final_slot_values(self, use: LimitUse) -> Array | None:
        """Return what one more place is worth in each batch.

        Where one fold ranked the cases for all, its values would move with the seed, so they are the final rule's.
        """
        problem, candidate = self.scoring.problem, self._candidate
        judged = Contender(candidate.when_judged(problem.splits), problem.constraints)
        if not judged.is_ranked_by_one_fold or self.scoring.moments.cases.sum() > _CASES_FOR_FOLDS_TO_AGREE:
            return use.slot_values
        pool = problem.pool(self.scoring.moments.parts)
        allocation = allocate([candidate.final], len(problem.costs.actions), problem.constraints, pool)
        return next(each.slot_values for each in allocation.limit_uses if each.limit == use.limit)

    def _binds_and_price(self, constraint: Constraint) -> tuple[bool | None, Number | None]:
        """Return whether a constraint that is kept on average changed the policy's rule, and its shadow price.

        Each is None if unknown, as both are for a saved rule. A constraint that is known not to bind gives (False, 0).
        """
        binding = self._candidate.fit.binding
        if self._candidate.saved:
            return None, None
        if constraint in binding:
            return True, binding[constraint]
        if self._candidate.kind == Constrained.name and not binding:
            # The cheapest cutoff keeps it without a price, but it may be what ruled out the model's usual rule.
            usual = self.shortlist.without_targets.get(str(self._candidate.model))
            alone = Compliance(self.scoring, self.scoring.problem.constraints.only([constraint]))
            if usual is not None and not alone.is_kept_in_tuning(usual):
                return True, None
        is_set_here = self._candidate.traits.keeps_targets or self.chosen in self.shortlist.without_targets.values()
        is_known = is_set_here or self.chosen == self.shortlist.leader_without_targets
        # A rule that the user chose although it breaks a constraint says nothing of what keeping it costs.
        is_known &= self.eligibility.is_enforced and self.chosen in self.eligibility.eligible
        return (False, 0) if is_known else (None, None)

    @cached_property
    def _in_force(self) -> Constraints:
        """The constraints that the described policy was held to: all of them, or just the limits.

        Targets that it was not held to are set aside, so that a limit is not charged with the cost of keeping them.
        """
        constraints, eligibility = self.scoring.problem.constraints, self.eligibility
        is_held = eligibility.is_enforced and self.chosen in eligibility.eligible
        return constraints if is_held or eligibility.targets.is_set_to_keep(self.chosen) else constraints.just_limits

    def _problem_without(self, constraint: Constraint) -> Problem:
        """Return the problem without this constraint. A team that was sized for the recommended rule is sized again."""
        if constraint not in self._problems_without:
            problem = self.scoring.problem.with_constraints(self._in_force.without(constraint))
            if self._model and (team := problem.constraints.team) and not team.is_fixed:
                problem = with_team(problem, team, [], self.scoring.fixed_costs)
            self._problems_without[constraint] = problem
        return self._problems_without[constraint]

    @cached_property
    def _problems_without(self) -> dict[Constraint, Problem]:
        """The cache of `_problem_without`, by the constraint that is left out."""
        return {}

    def _cost_of(self, constraint: Constraint) -> Number | None:
        """Return how much more the policy costs than the rule that its model would have without just this constraint.

        It is None if that rule cannot be found. The cost of a team's own limit is before pay.
        """
        scoring, candidate, model, problem = (
            self.scoring,
            self._candidate,
            self._model,
            self._problem_without(constraint),
        )
        others = problem.constraints
        if candidate.kind == Constrained.name and others == scoring.problem.constraints.just_limits:
            free = scoring.policies[self.shortlist.without_targets[str(candidate.model)]]
        else:
            freer: Candidate | None = candidate
            if model and candidate.method:
                # A rule that the user took in place of the model's own is set against its own kind.
                is_as_chosen = self.chosen not in self.shortlist.policies and candidate.kind != Constrained.name
                method = candidate.method if is_as_chosen else method_within(candidate, others)
                freer = fit_candidate(method, model.within(others))
            elif others.on_average or constraint in candidate.fit.binding:
                freer = None  # It could not be tuned again, and as it stands it might miss what is left.
            if freer is None:
                return None
            [free] = Scoring(problem, [freer], scoring.fixed_costs).policies
        own = scoring.policies[self.chosen]
        return Fraction((own.total_cost or 0) - (free.total_cost or 0) - (0 if others.team else own.staff_cost))

    def floors(self, results: Sequence[ConstraintResult]) -> Floors:
        """Return the summary of the targets: whether they are met, how surely, and what they cost each model.

        `results` are those of all the constraints, limits first.
        """
        constraints, targets = self.scoring.problem.constraints, self.eligibility.targets
        own = results[len(constraints.limits) :]
        chance = math.prod(each.chance for each in own) if self.eligibility.is_enforced else None
        is_short = constraints.assure is not None and (chance or 0) < constraints.assure
        return Floors(
            floors={target.name: target.bound for target in constraints.targets if target.kind in FLOORS},
            met=any(all(x.is_kept_at(rate) for x, rate in targets.rates(i).items()) for i in self.eligibility.eligible),
            enforced=self.eligibility.is_enforced,
            cost={model.name: self._cost_of_targets(model.name) for model in self.models},
            targets=tuple(
                TargetResult(
                    name=target.name,
                    measure=target.measure,
                    action=target.subject,
                    at_least=None if target.is_upper_bound else target.bound,
                    at_most=target.bound if target.is_upper_bound else None,
                    reached=result.used,
                    kept=result.kept,
                    cost=result.cost,
                )
                for target, result in zip(constraints.targets, own, strict=True)
            ),
            assure=constraints.assure,
            chance=chance,
            cases_needed=self._cases_needed() if is_short else None,
        )

    def _rule_within_targets(self, model: str) -> int | None:
        """Return the position of the model's rule that was fitted to keep the targets, or None if it has none.

        That is the rule that it would have without targets, if that keeps them anyway, and otherwise the constrained
        one.
        """
        free = self.shortlist.without_targets.get(model)
        if free is not None and self.eligibility.targets.is_set_to_keep(free):
            return free
        own = self.scoring.positions_by_method(model)
        return own.get(Constrained.name, own.get(Combined.name))

    def _cost_of_targets(self, model: str) -> Number | None:
        """Return how much more the model's rule costs for keeping all the targets; None if either rule is missing."""
        kept, free = self._rule_within_targets(model), self.shortlist.without_targets.get(model)
        if kept is None or free is None:
            return None
        return (self.scoring.policies[kept].total_cost or 0) - (self.scoring.policies[free].total_cost or 0)

    def _cases_needed(self) -> float | None:
        """Return about how many tuning cases it would take to keep the targets with the chance that `assure` asks for.

        It is None if that is unknown, or if the tuning rows already gave that chance and only the judged ones cast
        doubt on it.
        """
        problem, model = self.scoring.problem, self._model
        if model is None or (position := self.scoring.positions_by_method(model.name).get(Constrained.name)) is None:
            return None
        factor = Constrained().sample_factor_needed(model, self.scoring.candidates[position].fit)
        return factor and float(f"{factor * problem.totals.counts(problem.splits.tuning).sum():.2g}")

    def caveats(self) -> Iterator[Caveat]:
        """Yield a caveat for each model whose rule cannot keep the targets, or misses them on the judged cases."""
        problem, targets = self.scoring.problem, self.scoring.problem.constraints.targets
        wanted = series(target.rate_in_words(target.wanted) for target in targets)
        for model in self.models:
            if (position := self._rule_within_targets(model.name)) is None and model.second:
                continue  # The step on the second score says so.
            if position is None:
                limits = dict.fromkeys(f"the {limit.wording.noun}" for limit in problem.constraints.limits)
                within = f", within {series(limits)}" if limits else ""
                rows = ", on the cases that set the rules" if problem.splits.basis == "held-out" else ""
                subject = "No threshold of {}" if model.is_all_cutoffs else "No rule was found on {} that"
                message = f"{subject.format(model.name)} gives {wanted}{within}{rows}.{_nearest_reachable(model)}"
                yield Caveat("floor-out-of-reach", message)
                continue
            rates = self.eligibility.targets.rates(position)
            misses = [
                f"no {target.name}"
                if (rate := rates[target]) is None
                else target.rate_in_words(percent_beside(rate, target.bound))
                for target in targets
                if not target.is_kept_at(rates[target])
            ]
            if misses:
                is_excused = self.eligibility.is_enforced and position in self.eligibility.eligible
                why = "That miss could be chance." if is_excused else "That is too large a miss to be chance."
                name = self.scoring.candidates[position].name
                yield Caveat(
                    "floor-missed",
                    f"{name} was tuned for {wanted}, but on the judged cases it has {series(misses)}. {why}",
                )


def _nearest_reachable(model: ScoredModel) -> str:
    """Return a sentence on how near each target the model can get while it keeps the others, or "" if none is known."""
    targets = model.problem.constraints.targets
    reached = {target: Constrained().nearest(model, target) for target in targets}
    options = [x.rate_in_words(figure(100 * rate, 3) + "%") for x, rate in reached.items() if rate is not None]
    if not options:
        return ""
    others = " for one target, while keeping the rest," if len(targets) > 1 else ""
    # Only among thresholds is every rule tried.
    nearest = "that can be had" if model.is_all_cutoffs else "that was found"
    return f" The nearest {nearest}{others} is {', or else '.join(options)}."
