"""Runs `evaluate`: judges the policies once, then lets each step add its part of the findings.

To add a part, write a function `(evaluation, findings) -> findings` beside its code, and list it in `_steps`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from stakes.analysis.evaluation import caveats
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.models.summary import add_models
from stakes.analysis.evaluation.policies.instructions import add_instructions
from stakes.analysis.evaluation.policies.promises import policy_spec
from stakes.analysis.evaluation.policies.summary import add_policies, empty_findings
from stakes.analysis.evaluation.policies.what_if import add_what_if
from stakes.analysis.sensitivity.regret import robustness
from stakes.core.policy import PolicySpec
from stakes.core.profile import Profile
from stakes.core.results import Caveat, Difference, Findings, PolicyResult


class Priority(IntEnum):
    """Sets the order in which caveats are listed, with those that could overturn the result first."""

    FIRST = 0
    HIGH = 1
    MEDIUM = 2
    LOW = 3


class Step(NamedTuple):
    """Holds one part of the findings, and where its caveats are listed.

    `add` gets the findings so far, without their caveats, and returns them with its own fields and caveats set.
    Caveats of equal `priority` keep the order of their steps.
    """

    add: Callable[[JudgedEvaluation, Findings], Findings]
    priority: Priority = Priority.HIGH


def _steps(evaluation: JudgedEvaluation) -> Iterator[Step]:
    """List the steps that apply to this evaluation, in the order in which they run.

    A step that applies to only some evaluations is imported where it is listed, so that the others start sooner.
    """
    problem, constraints = evaluation.problem, evaluation.problem.constraints
    yield Step(caveats.check_outcomes_were_seen)  # It may refuse the cases, so it runs before any other work.
    yield Step(add_policies)
    yield Step(add_instructions)
    yield Step(caveats.warn_if_too_good, Priority.FIRST)
    yield Step(caveats.warn_if_picked_by_eye)
    yield Step(add_models, Priority.MEDIUM)
    if problem.combined:
        from stakes.analysis.evaluation.policies.second_score import add_second_score

        yield Step(add_second_score)
    if evaluation.request.by:
        from stakes.analysis.evaluation.policies.segments import add_segments

        yield Step(add_segments, Priority.LOW)
    if constraints:
        from stakes.analysis.evaluation.policies.constraint_report import add_constraints

        yield Step(add_constraints)
    if evaluation.request.saved:
        from stakes.analysis.evaluation.policies.drift import add_drift

        yield Step(add_drift)
    yield Step(caveats.warn_of_weak_scores)
    yield Step(caveats.warn_of_ineligible_policies)
    if problem.knock_outs:
        from stakes.analysis.evaluation.operations.knock_outs import add_knock_outs

        yield Step(add_knock_outs)
    yield Step(caveats.warn_about_cases)
    if constraints.targets:
        from stakes.analysis.evaluation.policies.constraint_report import add_floors

        yield Step(add_floors)
    yield Step(caveats.warn_about_results, Priority.MEDIUM)
    yield Step(caveats.warn_of_unused_fixed_costs, Priority.LOW)
    if constraints.limits:
        from stakes.analysis.evaluation.operations.utilisation import add_capacity_curve, add_staffing

        yield Step(add_capacity_curve)
        yield Step(add_staffing)
    if problem.unseen:
        from stakes.analysis.evaluation.operations.unobserved import add_unobserved

        yield Step(add_unobserved)
    if constraints.on_arrival:
        from stakes.analysis.evaluation.operations.realtime import add_realtime

        yield Step(add_realtime)
    elif constraints.limits:
        from stakes.analysis.evaluation.operations.capacity_table import add_capacity_table

        yield Step(add_capacity_table)
    yield Step(add_what_if)


class Evaluation(JudgedEvaluation):
    """Turns a judged evaluation into its findings, and its policies into the form that is saved."""

    def findings(self) -> Findings:
        """Run every step that applies, and return all that they found."""
        findings = empty_findings(self)
        by_priority: dict[Priority, list[Caveat]] = {priority: [] for priority in Priority}
        for step in _steps(self):
            findings = step.add(self, replace(findings, caveats=()))
            by_priority[step.priority] += findings.caveats
        found = tuple(caveat for listed in by_priority.values() for caveat in listed)
        # The gate is no step, since a caveat from any step may rule out a pass.
        return replace(findings, caveats=found, gate=self.gate.result(found) if self.gate else None)

    def described_with_leads(self) -> tuple[PolicyResult, list[Difference]]:
        """Return the result of the chosen or recommended policy, and how much less it costs than each of the others.

        Both have intervals. This is much less work than `findings`.
        """
        return self.with_intervals(self.described), list(self.verdicts.differences())

    @property
    def deployable(self) -> list[str]:
        """The names of the policies that can decide new cases, which past decisions and hindsight cannot."""
        return [x.name for x in self.scoring.candidates if not (x.final.rule.is_already_made or x.traits.is_hindsight)]

    def specs(self, actual: str, names: Sequence[str], *, with_profiles: bool = True) -> dict[str, PolicySpec]:
        """Return the named policies as they are saved. `actual` is the outcome's column.

        Their profiles take a pass, which a caller that will save no policy can spare.
        """
        positions, profiles = [self.scoring.position(name) for name in names], {}
        if with_profiles:
            from stakes.analysis.evaluation.policies.profiles import profiles_of

            profiles = profiles_of(self, positions)
        return {name: self._spec(at, actual, profiles.get(at)) for name, at in zip(names, positions, strict=True)}

    def _spec(self, position: int, actual: str, profile: Profile | None) -> PolicySpec:
        """Return the policy at this position in the form that is saved."""
        probabilities = {x.scores for x in self.models if x.are_probabilities}
        policy = self.with_intervals(position)
        candidate = self.scoring.candidates[position]
        auc = own.value if (own := self.aucs.of_score(candidate)) else None
        return policy_spec(self.scoring, policy, auc, actual, probabilities, self.seen_by(candidate), profile)

    def require_workable_ranges(self) -> None:
        """Raise, as `findings` would, if the parameters' ranges cannot be explored.

        A cost may divide by zero at the end of a range, or too many ranges may have to be tried in combination.
        """
        names = self.eligibility.names
        robustness(self.scoring.repricer(names), names, self.recommended_name, None, None)
