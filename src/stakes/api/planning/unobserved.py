"""`unobserved`: which cases have no outcome. They are read apart from the others, and only counted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import Self

import numpy as np

from stakes.analysis.evaluation.preparation import actions_of_labels
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.unseen_cases import UnseenCases
from stakes.api.arguments import several
from stakes.api.planning.plan import Plan
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Logic, parse_condition
from stakes.core.costs import FLAG, PASS
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Name, written
from stakes.core.knock_outs import KnockOut
from stakes.core.labels import find_label, name_key, require_label
from stakes.core.numbers import plain
from stakes.core.records import record
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases import checks
from stakes.io.cases.layout import GROUP, PART, Cases, Layout, Selection, segment_code
from stakes.io.rows.choosing import is_left_out_note

_NEEDS_TODAY = (
    f"{Arg.UNOBSERVED} needs {Arg.CURRENT} to name today's policy: a column of {Arg.DECISION}, or a {Arg.THRESHOLD}. "
    "For a saved policy, name the column of the decisions that it made."
)


def _todays_column(plan: Plan) -> str | None:
    wanted = name_key(plan.options.analysis.current)
    return next((x for x in plan.options.contenders.decision if wanted in (name_key(x), name_key(f"{x} given"))), None)


def _todays_threshold(plan: Plan) -> tuple[Score, float]:
    contenders, wanted = plan.options.contenders, name_key(plan.options.analysis.current)
    downward = list(map(name_key, contenders.lower_is_positive))
    matches = {
        (Score(column, name_key(column) in downward), threshold)
        for column in contenders.single_scores
        for threshold in plan.thresholds
        if wanted in (plain(threshold), name_key(f"{column} stated @ {plain(threshold)}"))
    }
    if len(matches) != 1 or plan.options.rows.predicted:
        raise StakesError(_NEEDS_TODAY)
    return matches.pop()


@contextmanager
def advising_unobserved(plan: Plan) -> Iterator[None]:
    """To drop the rows without an outcome would pass over why they have none."""
    try:
        yield
    except StakesError as error:
        if plan.options.contenders.decision and {"actual", "drop_missing"} <= set(error.arguments):
            raise StakesError(
                f"{error.template} But if a decision hid those outcomes, as declining a loan does, name that "
                "action with "
                f"{Arg.UNOBSERVED} and its column with {Arg.CURRENT}."
            ) from None
        raise


def layout_of_everyone(plan: Plan) -> Layout:
    """Just what it takes to count the cases, since those without an outcome often lack an amount too."""
    sampling, column = plan.options.sampling, _todays_column(plan)
    numbers: dict[str, str] = {} if column else {_todays_threshold(plan)[0].column: Arg.SCORE}
    numbers |= dict.fromkeys(several(sampling.weight), Arg.WEIGHT) | dict.fromkeys(
        several(sampling.frequency), Arg.FREQUENCY
    )
    return Layout(
        actual=None,
        numbers=numbers,
        decisions=several(column),
        split=plan.split,
        weight=sampling.weight,
        frequency=sampling.frequency,
        per=plan.per,
        by=plan.options.analysis.by,
        checks=list(checks.of_sizes(sampling.weight, sampling.frequency)),
    )


@record
class Unobserved:
    """`condition` tells the cases, as `term` does among `everyone`. `label` is theirs in a column of decisions."""

    plan: Plan
    everyone: Cases
    condition: str
    term: Term
    label: str | None = None

    @classmethod
    def among(cls, everyone: Cases, plan: Plan) -> Self:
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
        labels = everyone.labels[f"decision {column}"]
        code = find_label(plan.unobserved, labels)
        if code is None and plan.costs.shorthand and name_key(plan.unobserved) in (FLAG, PASS) and len(labels) == 2:
            positive = find_label("1" if plan.positive is None else plan.positive, labels)
            code = positive if positive is None or name_key(plan.unobserved) == FLAG else 1 - positive
        if code is None:
            raise StakesError(
                f"{Arg.UNOBSERVED} names {quoted(plan.unobserved)}, but {quoted(column)} holds {listing(labels)}."
            )
        text = labels[code].replace("'", "''")
        is_unseen = terms.code(f"decision {column}").equals(code)
        return cls(plan, everyone, f"{written(Name(column))} == '{text}'", is_unseen, labels[code])

    @classmethod
    def _by_threshold(cls, everyone: Cases, plan: Plan) -> Self:
        score, threshold = _todays_threshold(plan)
        is_below = name_key(plan.unobserved) == PASS
        signs = (">", "<=") if score.lower_is_positive else ("<", ">=")
        term = score.term < score.turned(threshold) if is_below else score.term >= score.turned(threshold)
        return cls(plan, everyone, f"{written(Name(score.column))} {signs[not is_below]} {plain(threshold)}", term)

    def left_out_of(self, selection: Selection) -> Selection:
        seen = Logic("not", (parse_condition(self.condition, Arg.UNOBSERVED),))
        return replace(selection, where=Logic("and", (selection.where, seen)) if selection.where else seen)

    def with_notes(self, seen: Cases) -> Cases:
        """Those of the user's own condition, in place of the one that left out the cases without outcomes."""
        notes = [*(x for x in seen.notes if not is_left_out_note(x)), *filter(is_left_out_note, self.everyone.notes)]
        return replace(seen, notes=notes)

    def added_to(self, problem: Problem) -> Problem:
        codes = [*([GROUP] if self.plan.per else []), *map(segment_code, range(len(self.plan.options.analysis.by)))]
        weights, *by_label = self._weights(problem, codes)
        unseen = UnseenCases(
            KnockOut(self._action(problem), self.condition),
            weights[:, 0],
            problem.volume,
            {code.value: each for code, each in zip(codes, by_label, strict=True)},
        )
        problem = replace(problem, unseen=unseen)
        # A volume counts all cases, and costs cover those that are seen.
        if problem.volume:
            return replace(problem, volume=Fraction(max(round(problem.volume / (1 + problem.unseen_per_seen)), 1)))
        return problem

    def _action(self, problem: Problem) -> int:
        if column := _todays_column(self.plan):
            labels = self.everyone.labels[f"decision {column}"]
            return actions_of_labels(problem, column, labels)[labels.index(str(self.label))]
        action = require_label(self.plan.unobserved, problem.costs.actions, Arg.UNOBSERVED, "actions")
        if action != problem.roles.threshold_actions[name_key(self.plan.unobserved) != PASS]:
            raise StakesError(
                f"With a {Arg.THRESHOLD} as today's policy, {Arg.UNOBSERVED} takes the action from that threshold on. "
                f"Put today's decisions in a column, and name it with {Arg.DECISION} and {Arg.CURRENT}."
            )
        return action

    def _weights(self, problem: Problem, codes: list[Term]) -> list[Array]:
        """By side of the split: in all, and by each code's labels as the seen cases have them."""
        own_labels = [["all"], *(self.everyone.labels[code.value] for code in codes)]
        seen_labels = [["all"], *(problem.cases.labels[code.value] for code in codes)]
        keys = [Key(code, len(labels)) for code, labels in zip([terms.number(0), *codes], own_labels, strict=True)]
        queries = (Query([Key(PART, 2), key], [problem.per_case.weight], (), self.term) for key in keys)
        weights = []
        for tally, own, seen in zip(self.everyone.table.tally(*queries), own_labels, seen_labels, strict=True):
            by_name = dict(zip(map(name_key, own), tally.dense(2, len(own))[..., 0].T, strict=True))
            weights.append(np.array([by_name.get(name_key(label), np.zeros(2)) for label in seen]).T)
        return weights
