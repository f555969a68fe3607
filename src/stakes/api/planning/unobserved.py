"""The option `unobserved` names an action that hides the outcome.

Cases that got it are read apart, and only counted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from stakes.analysis.evaluation.preparation import actions_of_labels
from stakes.analysis.fitting.methods.thresholds import Stated
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.unseen_cases import EVERYONE, UnseenCases
from stakes.api.arguments import as_list
from stakes.api.planning.constraints import require_known_rates
from stakes.api.planning.plan import Plan
from stakes.backends.table import Array, Key, Query
from stakes.core import expression, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Logic, parse_condition
from stakes.core.costs import FLAG, PASS
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Expression, Name, renamed, written
from stakes.core.knock_outs import KnockOut, KnockOuts
from stakes.core.labels import find_label, name_key, require_label
from stakes.core.numbers import plain
from stakes.core.rules import Bands, Score
from stakes.core.rules.simple import decision_code
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.io.cases import checks
from stakes.io.cases.layout import GROUP, PART, Cases, Layout, Selection, segment_code

_NEEDS_TODAY = (
    f"{Arg.UNOBSERVED} needs {Arg.CURRENT} to name today's policy: a column of {Arg.DECISION}, a {Arg.THRESHOLD}, "
    f"or a {Arg.POLICY} that is one threshold and has the same knock-outs. For any other saved policy, "
    "name the column of the decisions that it made."
)
_SAME_KNOCK_OUTS = (
    "Today's policy is taken to have the same knock-outs before its threshold. If they are new, put today's decisions "
    f"in a column, and name it with {Arg.DECISION} and {Arg.CURRENT}."
)


def _todays_column(plan: Plan) -> str | None:
    """Return the column of past decisions that `current` names, or None if it names something else."""
    wanted = name_key(plan.options.analysis.current)
    return next((x for x in plan.options.contenders.decision if wanted in (name_key(x), name_key(f"{x} given"))), None)


@dataclass(frozen=True)
class _Threshold:
    """Today's policy as one threshold on a score, applied after the knock-outs.

    `is_below` is whether the hidden outcomes are on the negative side of it, and `is_saved` whether a saved policy gave
    it.
    """

    score: Score
    value: float
    is_below: bool
    is_saved: bool = False


def _todays_threshold(plan: Plan) -> _Threshold:
    """Return the stated or saved threshold that `current` names as today's policy.

    Raise unless there is exactly one.
    """
    contenders, wanted = plan.options.contenders, name_key(plan.options.analysis.current)
    downward, hidden = list(map(name_key, contenders.lower_is_positive)), name_key(plan.unobserved)
    matches = {
        _Threshold(Score(column, name_key(column) in downward), threshold, hidden == PASS)
        for column in contenders.single_scores
        for threshold in plan.thresholds
        if wanted in (plain(threshold), name_key(column), name_key(Stated(threshold).policy_name(column)))
    }
    for label, spec in plan.saved.labelled:
        rule = spec.decider.rule
        is_plain = not spec.batch_limits and spec.decider.knock_outs == plan.knock_outs
        if (
            wanted in (name_key(label), name_key(spec.model or ""))
            and is_plain
            and isinstance(rule, Bands)
            and rule.threshold is not None
        ):
            sides = [spec.costs.actions[action] for action in rule.reached.actions]
            is_below = not require_label(plan.unobserved, sides, Arg.UNOBSERVED, f"actions of {label}")
            matches.add(_Threshold(rule.score, rule.threshold, is_below, is_saved=True))
    if len(matches) != 1 or plan.options.rows.predicted:
        raise StakesError(_NEEDS_TODAY)
    return matches.pop()


def _allowing_gaps(amount: Expression) -> tuple[Term, list[Reading]]:
    """Return a formula such as `0.1 * amount` as a per-case term that is NaN where a column's value is missing.

    With it comes the list of `Reading`s, which tell the loader to read those columns as numbers and allow blanks.
    """
    readings = {name: Reading(name, "number") for name in expression.names(amount)}
    return terms.from_expression(renamed(amount, lambda name: readings[name].term.value)), list(readings.values())


@contextmanager
def suggesting_unobserved(plan: Plan) -> Iterator[None]:
    """Add advice to an error about missing outcomes, where a past decision may have hidden them.

    The error alone suggests dropping those rows, which would ignore why they have no outcome.
    """
    try:
        yield
    except StakesError as error:
        is_by_threshold = plan.unobserved is not None and not _todays_column(plan)
        if is_by_threshold and plan.knock_outs and {"actual", "drop_missing"} <= set(error.arguments):
            raise StakesError(f"{error.template} {_SAME_KNOCK_OUTS}") from None
        if plan.options.contenders.decision and {"actual", "drop_missing"} <= set(error.arguments):
            raise StakesError(
                f"{error.template} But if a decision hid those outcomes, as declining a loan does, name that "
                "action with "
                f"{Arg.UNOBSERVED} and its column with {Arg.CURRENT}."
            ) from None
        raise


def layout_of_all_cases(plan: Plan) -> Layout:
    """Return the few columns to load for counting every case, with or without an outcome, and applying the knock-outs.

    It leaves out the outcome and the costs' columns, which cases without an outcome often lack.
    """
    sampling, column = plan.options.sampling, _todays_column(plan)
    numbers: dict[str, str] = {} if column else {_todays_threshold(plan).score.column: Arg.SCORE}
    numbers |= sampling.size_columns
    return Layout(
        actual=None,
        numbers=numbers,
        decisions=as_list(column),
        split=plan.split,
        weight=sampling.weight,
        frequency=sampling.frequency,
        per=plan.per,
        by=plan.options.analysis.by,
        readings=list(
            dict.fromkeys([*plan.knock_outs.readings, *(x for y in plan.amounts for x in _allowing_gaps(y)[1])])
        ),
        checks=[*checks.weight_checks(sampling.weight, sampling.frequency), *checks.knock_out_checks(plan.knock_outs)],
    )


@dataclass(frozen=True)
class Unobserved:
    """The cases whose outcome today's policy hid, such as declined loans.

    Attributes:
        everyone: All the cases, with or without an outcome.
        condition: Today's rule for hiding an outcome, after any knock-outs, as text.
        holds: That condition as a term on `everyone`.
        label: The hiding action's label in the column of decisions. None means that today's policy is a threshold, and
            has the knock-outs too.
    """

    plan: Plan
    everyone: Cases
    condition: str
    holds: Term
    label: str | None = None

    @cached_property
    def _todays_knock_outs(self) -> list[tuple[KnockOut, bool]]:
        """The knock-outs of today's policy from last to first, each with whether its action hides the outcome.

        The list is empty if today's policy is a column of decisions, which already reflects them.
        """
        if self.label is not None:
            return []
        action = require_label(self.plan.unobserved, self.plan.costs.actions, Arg.UNOBSERVED, "actions")
        return [(rule, rule.action == action) for rule in reversed(self.plan.knock_outs.rules)]

    @cached_property
    def term(self) -> Term:
        """The term that is true for each case of `everyone` that has no outcome."""
        is_unseen = self.holds
        for rule, hides in self._todays_knock_outs:
            is_unseen = rule.holds | is_unseen if hides else rule.fails & is_unseen
        return is_unseen

    @classmethod
    def among(cls, everyone: Cases, plan: Plan) -> Self:
        """Find the cases among `everyone` whose outcome was hidden, and raise if that is none or all of them."""
        column = _todays_column(plan)
        found = cls._by_decision(everyone, plan, column) if column else cls._by_threshold(everyone, plan)
        [tally] = everyone.table.tally(Query([Key(terms.where(found.term, 1, 0), 2)]))
        if len(tally.rows) < 2:
            which = (
                "every case, so none has an outcome"
                if tally.keys[0][0]
                else f"no case, so {Arg.UNOBSERVED} has no effect"
            )
            raise StakesError(f"Today's policy gave {quoted(plan.unobserved)} to {which}.")
        return found

    @classmethod
    def _by_decision(cls, everyone: Cases, plan: Plan, column: str) -> Self:
        """Identify the cases without outcomes as those with the `unobserved` action in this column of decisions."""
        labels = everyone.labels[decision_code(column).value]
        code = find_label(plan.unobserved, labels)
        if code is None and plan.costs.shorthand and name_key(plan.unobserved) in (FLAG, PASS) and len(labels) == 2:
            positive = find_label("1" if plan.positive is None else plan.positive, labels)
            code = positive if positive is None or name_key(plan.unobserved) == FLAG else 1 - positive
        if code is None:
            raise StakesError(
                f"{Arg.UNOBSERVED} names {quoted(plan.unobserved)}, but {quoted(column)} holds {listing(labels)}."
            )
        text = labels[code].replace("'", "''")
        is_unseen = decision_code(column).equals(code)
        return cls(plan, everyone, f"{written(Name(column))} == '{text}'", is_unseen, labels[code])

    @classmethod
    def _by_threshold(cls, everyone: Cases, plan: Plan) -> Self:
        """Identify the cases without outcomes as those to which today's threshold gives the `unobserved` action."""
        today = _todays_threshold(plan)
        score, cut = today.score, today.score.turned(today.value)
        below, from_it_on = (">", "<=") if score.lower_is_positive else ("<", ">=")
        condition = f"{written(Name(score.column))} {below if today.is_below else from_it_on} {plain(today.value)}"
        return cls(plan, everyone, condition, score.term < cut if today.is_below else score.term >= cut)

    def left_out_of(self, selection: Selection) -> Selection:
        """Return the selection with its filter narrowed to the cases that have an outcome."""
        unseen = parse_condition(self.condition, Arg.UNOBSERVED)
        for rule, hides in self._todays_knock_outs:
            own = parse_condition(rule.condition, Arg.FORCE)
            unseen = Logic("or", (own, unseen)) if hides else Logic("and", (Logic("not", (own,)), unseen))
        seen = Logic("not", (unseen,))
        return replace(selection, where=Logic("and", (selection.where, seen)) if selection.where else seen)

    def with_notes(self, seen: Cases) -> Cases:
        """Return the cases `seen`, which have outcomes, with the notes on filtered rows taken from loading all cases.

        The notes then count only the rows that the user's own filter left out, and not those without outcomes.
        """
        notes = [*(note for note in seen.notes if note not in seen.where_notes), *self.everyone.where_notes]
        return replace(seen, notes=notes, where_notes=self.everyone.where_notes)

    def added_to(self, problem: Problem) -> Problem:
        """Return the problem with counts of the cases whose outcome was hidden, and its volume scaled down to the rest.

        Raise if a target needs the hidden outcomes.
        """
        action = self._action(problem)
        require_known_rates(problem, action)
        unseen = UnseenCases(
            KnockOut(action, self.condition),
            problem.volume,
            self._sums(problem, action),
            *self._knocked_out(problem, action),
        )
        problem = replace(problem, unseen=unseen)
        # The stated volume counts all cases, but costs cover only those with an outcome, so it is scaled down.
        if problem.volume:
            return replace(problem, volume=Fraction(max(round(problem.volume / (1 + problem.unseen_per_seen)), 1)))
        return problem

    def _action(self, problem: Problem) -> int:
        """Return the position, among the costs' actions, of the action that hides the outcome."""
        if column := _todays_column(self.plan):
            labels = self.everyone.labels[decision_code(column).value]
            return actions_of_labels(problem, column, labels)[labels.index(str(self.label))]
        action = require_label(self.plan.unobserved, problem.costs.actions, Arg.UNOBSERVED, "actions")
        today = _todays_threshold(self.plan)
        if not today.is_saved and action != problem.roles.threshold_actions[not today.is_below]:
            raise StakesError(
                f"With a {Arg.THRESHOLD} as today's policy, {Arg.UNOBSERVED} takes the action from that threshold on. "
                f"Put today's decisions in a column, and name it with {Arg.DECISION} and {Arg.CURRENT}."
            )
        return action

    def _sums(self, problem: Problem, today: int) -> dict[str, dict[Expression, Array]]:
        """Return, for the cases without outcomes, the weighted sum of 1 and of each amount that a constraint counts.

        The result is keyed by grouping (everyone, the column of `per`, each column of `by`) and then by amount. Each
        array has shape (2 sides of the split, labels, actions). The cases keep the action at index `today` unless a
        knock-out decides them.
        """
        codes = [*([GROUP] if self.plan.per else []), *map(segment_code, range(len(self.plan.options.analysis.by)))]
        action, amounts = self.plan.knock_outs.action_or(terms.number(today)), problem.constraints.amounts
        usages = [usage for each in problem.constraints for usage in (*each.usage, *each.among)]

        def counted(amount: Expression) -> Term:
            """Return what one case adds to a constraint's sum, such as its spending, as a per-case term.

            A constant is the same for all. A formula is zero for a case whose action no constraint counts it for.
            """
            if isinstance(amount, Fraction):
                return terms.number(amount)
            is_counted = terms.fold("or", [action.equals(x.action) for x in usages if x.amount == amount])
            return terms.where(is_counted, _allowing_gaps(amount)[0], 0.0)

        labels = {EVERYONE: [EVERYONE], **{code.value: self.everyone.labels[code.value] for code in codes}}
        keys = [Key(code, len(own)) for code, own in zip([terms.number(0), *codes], labels.values(), strict=True)]
        sums, actions = [problem.per_case.weight * counted(x) for x in amounts], len(problem.costs.actions)
        queries = (Query([Key(PART, 2), key, Key(action, actions)], sums, (), self.term) for key in keys)
        by_code = {}
        for (code, own), tally in zip(labels.items(), self.everyone.table.tally(*queries), strict=True):
            if not (tally.sums >= 0).all():
                raise StakesError(
                    f"Some cases without outcomes draw on {Arg.BUDGET}, but what they spend is missing or negative. "
                    f"Fill in {listing(problem.constraints.columns)} for them."
                )
            by_name = dict(zip(map(name_key, own), np.moveaxis(tally.dense(2, len(own), actions), 1, 0), strict=True))
            nobody = np.zeros((2, actions, len(amounts)))
            seen = np.stack([by_name.get(name_key(x), nobody) for x in problem.cases.labels.get(code, own)], axis=1)
            by_code[code] = dict(zip(amounts, np.moveaxis(seen, -1, 0), strict=True))
        return by_code

    def _knocked_out(self, problem: Problem, today: int) -> tuple[Array, Array]:
        """Return the weight of the hidden cases that each knock-out decides, and of those whose action it changes.

        Both have the shape (2 sides of the split, knock-outs). `today` is the position of the hiding action.
        """
        knock_outs, weight = self.plan.knock_outs, problem.per_case.weight
        if not knock_outs:
            return np.zeros((2, 0)), np.zeros((2, 0))
        otherwise = terms.where(self.holds, today, -1)
        without_each = [KnockOuts.of(x for x in knock_outs if x != rule).action_or(otherwise) for rule in knock_outs]
        is_same = terms.select(knock_outs.first, [*without_each, -1]).equals(knock_outs.action)
        keys = [Key(PART, 2), Key(knock_outs.first, len(knock_outs) + 1)]
        [tally] = self.everyone.table.tally(Query(keys, [weight, terms.where(is_same, 0.0, weight)], (), self.term))
        sums = tally.dense(2, len(knock_outs) + 1)[:, :-1]
        return sums[..., 0], sums[..., 1]
