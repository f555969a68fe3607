"""Prepares a problem: matches the cases' labels to the costs, and refuses cases that cannot support a result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.checks.leakage import leaking_columns
from stakes.analysis.costing.bayes_rule import find_positive
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Splits
from stakes.backends.table import Query
from stakes.core.arguments import Arg
from stakes.core.constraints import Team
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.label_maps import LabelMap
from stakes.core.labels import ISO_DAY, find_label, label_key, name_key, obvious_positive, require_label
from stakes.core.numbers import figure
from stakes.core.rules import Given
from stakes.core.rules.simple import decision_code
from stakes.core.terms import Term
from stakes.io.cases.layout import FOLDS, GROUP, TUNED_BY, segment_code

_LABELS_IN_EXAMPLE = 4
_IF_BANDS = (
    f"If each row is a band of cases, give its positives with {Arg.EVENTS} or their share with {Arg.EVENT_RATE}, in "
    f"place of {Arg.ACTUAL}, and its cases with {Arg.FREQUENCY}."
)
NO_RULE_BY_DATE = f"{Arg.TUNE_BY} cannot take dates: new cases come on other days, which would all get the common rule."
# A column with more different values than this share of the cases does not group them.
_MOST_DISTINCT = 0.8
_OPPOSITES = {"0": "1", "1": "0", "yes": "no", "no": "yes", "true": "false", "false": "true"}


def match_outcomes(
    costs: CostTable, labels: Sequence[str], positive: object, actual: str
) -> tuple[CostTable, int | None]:
    """Match the outcome `labels` found in the column `actual` to the costs, or raise if they do not fit.

    Return the costs with the data's outcomes, and the position of the positive outcome if there is one. `positive` is
    the label that the user named, or None.
    """
    if len(labels) < 2:
        raise StakesError(f"{quoted(actual)} has only one class, {listing(labels)}. A rule needs cases of both kinds.")
    if costs.has_placeholder_outcomes:
        if len(labels) > 2:
            raise StakesError(
                f"{quoted(actual)} has {len(labels)} labels ({listing(labels)}), but {Arg.FP} and {Arg.FN} price two "
                f"outcomes. {ways_to_two_outcomes(actual, labels, positive)}"
            )
        first = _positive_position(labels, positive, actual)
        return replace(costs, outcomes=(labels[first], labels[1 - first])), 0
    if unknown := [label for label in labels if find_label(label, costs.outcomes) is None]:
        if len(costs.outcomes) == 2 and _look_like_counts(labels):
            raise StakesError(f"{quoted(actual)} holds {listing(unknown)}, which are no outcomes. {_IF_BANDS}")
        raise StakesError(
            f"{quoted(actual)} holds {listing(unknown)}, but the costs cover only {listing(costs.outcomes)}. Read "
            f"each label as one of those, as in {_example_of_map(actual, unknown, 'OUTCOME')}. To leave out their "
            "rows, "
            f"which changes the answer, use {Arg.WHERE}."
        )
    if len(costs.outcomes) == 2:
        first = _positive_position(costs.outcomes, positive, actual)
        if costs.shorthand and first:
            raise StakesError(
                f"{Arg.POSITIVE} disagrees with the saved policy, where it is {quoted(costs.outcomes[0])}."
            )
        return costs, first
    return costs, find_positive(costs, positive, required=False)


def with_absent_outcome(labels: Sequence[str], costs: CostTable, positive: object) -> Sequence[str]:
    """Return the outcome labels, with the missing ones added if the cases all had one outcome.

    Decisions already made, and saved rules, can be costed on such cases.
    """
    if len(labels) != 1:
        return labels
    [seen] = labels
    if not costs.has_placeholder_outcomes:
        return [seen, *(outcome for outcome in costs.outcomes if label_key(outcome) != label_key(seen))]
    if opposite := _OPPOSITES.get(name_key(seen)) or _OPPOSITES.get(label_key(seen)):
        return [seen, opposite]
    if positive is None:
        raise StakesError(
            f"Every case has the outcome {quoted(seen)}. Say with {Arg.POSITIVE} which outcome is positive."
        )
    return [seen, f"not {seen}" if label_key(positive) == label_key(seen) else str(positive)]


def _positive_position(labels: Sequence[str], positive: object, actual: str) -> int:
    """Return which of two labels is positive: the one that the user named, or else the obvious one.

    Raise if neither.
    """
    if positive is not None:
        return require_label(positive, labels, Arg.POSITIVE, f"labels of {quoted(actual)}")
    if (obvious := obvious_positive(labels)) is None:
        raise StakesError(
            f"Say with {Arg.POSITIVE} which label of {quoted(actual)} the scores point to: {listing(labels)}."
        )
    return obvious


def checked_problem(problem: Problem) -> Problem:
    """Check that there are cases to tune and judge on, and return the problem adjusted to what they allow.

    With too few cases for folds, rules are judged in-sample. Cost columns that give the outcome away are marked as
    known only after it.
    """
    splits = problem.splits
    _require_cases(problem, "")
    if problem.knock_outs and problem.models:
        _require_cases(problem.rest, " that the knock-outs leave to the score")
    if problem.tune_by and all(map(ISO_DAY.fullmatch, problem.cases.labels[TUNED_BY.value])):
        raise StakesError(NO_RULE_BY_DATE)
    if splits.basis == "cross-validated":
        cases = (problem.rest if problem.models else problem).totals.cases
        thin = any(np.count_nonzero(cases[parts, :].sum(axis=0)) < 2 for parts in splits.fits)
        if thin or np.sort(cases.sum(axis=0))[-2] < FOLDS or not cases.sum(axis=1).all():
            problem = replace(problem, splits=Splits.in_sample(FOLDS))
    if leaking := leaking_columns(problem):
        if read := [each.column for each in problem.knock_outs.readings if each.column in leaking]:
            raise StakesError(
                f"A knock-out reads {listing(read)}, which gives the outcome away. If it is known when the decision is "
                f"made, say so with {Arg.TRUST}."
            )
        problem = replace(problem, known_after=[*problem.known_after, *leaking])
    return problem


def _require_cases(problem: Problem, which: str) -> None:
    """Raise if the tuning or the judged rows have no cases, or only one class where both are needed.

    `which` is a phrase that qualifies "rows" in the message.
    """
    splits, cases = problem.splits, problem.totals.cases
    for role, parts in (("tuning", splits.tuning), ("judged", splits.judged)):
        present = [problem.costs.outcomes[y] for y in np.flatnonzero(cases[parts, :].sum(axis=0))]
        if not present:
            raise StakesError(f"The {role} rows{which} hold no cases that count.")
        if len(present) < 2 and (problem.models or problem.shares):
            need = "A rule needs" if problem.models else f"{Arg.PREVALENCE} needs"
            raise StakesError(
                f"The {role} rows{which} hold only one class, {listing(present)}. {need} cases of both kinds."
            )


def require_groups(problem: Problem, by: Sequence[str]) -> None:
    """Refuse a --by or a --per that gives nearly every case a value of its own."""
    cases, per = float(problem.totals.cases.sum()), problem.constraints.per

    def values_if_too_many(code: Term) -> str | None:
        """Return a phrase for the error if nearly every case has its own value of this coded column, or else None."""
        key, most = problem.per_case.label_key(code), max(_MOST_DISTINCT * cases, 2)
        # Rows of weight zero leave their labels behind, so the labels alone do not tell.
        if (key.size or 1) <= most or (count := len(problem.table.tally(Query([key]))[0].rows)) <= most:
            return None
        return f"has {count:,} different values among {figure(cases)} cases"

    for position, column in enumerate(by):
        if fault := values_if_too_many(segment_code(position)):
            raise StakesError(
                f"{Arg.BY.given(quoted(column))} {fault}, so the result would list single cases. Name a column that "
                "groups them; for dates, add :week or :month."
            )
    if per is not None and not problem.trusts(per) and (fault := values_if_too_many(GROUP)):
        raise StakesError(
            f"{Arg.PER.given(quoted(per))} {fault}, so each would have the capacity to itself. If these are times, "
            "add :day, :week or :month to the name. If the groups really are this small, say so with "
            f"{Arg.TRUST.given(quoted(per))}."
        )


def require_whole_batches(problem: Problem) -> None:
    """Raise if a capacity, budget or team is stated in cases or money, but the file is reweighted to a prevalence.

    Such a file may be a sample, whose few cases would get the whole limit and so overstate the saving.
    """
    per = problem.constraints.per
    # A share, or a limit of nothing, is the same for a batch of any size.
    counted = [x for x in problem.constraints.limits if not x.is_share and (x.bound or isinstance(x, Team))]
    if not (counted and problem.may_be_thinned):
        return
    if per:
        batch = f"each value of {quoted(per)} really has"
        if_whole = f"If no case was left out of the file, say so with {Arg.TRUST.given(quoted(per))}."
    else:
        batch, if_whole = "there really are", f"Or say with {Arg.VOLUME} how many cases the {counted[0].kind} is for."
    # A budget or a team cannot be stated as a share.
    are_capacities = not any(x.is_money or isinstance(x, Team) for x in counted)
    as_share = f"; or state the limit as a share, as in {Arg.CAPACITY.given('5%')}" if are_capacities else ""
    raise StakesError(
        f"{Arg.PREVALENCE} corrects the mix of outcomes, but cannot tell how many cases {batch}. If the file is a "
        f"sample, its few cases would get the whole {counted[0].kind}, and the saving would be overstated. Give "
        f"{Arg.WEIGHT} a column of how many cases each row stands for{as_share}. {if_whole}"
    )


def given_rule(problem: Problem, column: str) -> Given:
    """Return the rule that replays the decisions already made, as this column records them."""
    return Given(column, actions_of_labels(problem, column, problem.cases.labels[decision_code(column).value]))


def actions_of_labels(problem: Problem, column: str, labels: Sequence[str]) -> tuple[int, ...]:
    """Return the position of the action that each label of a column of decisions means, or raise if that is unclear.

    Such a column holds action names, or class labels that stand for the action that suits the class.
    """
    costs = problem.costs
    as_actions = [find_label(label, costs.actions) for label in labels]
    outcomes = [find_label(label, costs.outcomes) for label in labels]
    absent = np.flatnonzero(problem.totals.cases.sum(axis=0) == 0).tolist()
    if costs.shorthand and len(labels) == 2 and outcomes.count(None) == 1 and absent and absent[0] not in outcomes:
        outcomes[outcomes.index(None)] = absent[0]  # No case has that outcome, so only this column has its name.
    as_outcomes = [None if outcome is None else problem.roles.suited_actions[outcome] for outcome in outcomes]
    readings = {tuple(x for x in each if x is not None) for each in (as_actions, as_outcomes) if None not in each}
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise StakesError(
            f"The labels of {quoted(column)} ({listing(labels)}) name both actions and outcomes, with different "
            "meanings. Give the actions other names in a costs file."
        )
    raise StakesError(
        f"{Arg.DECISION.given(quoted(column))} holds {listing(labels)}. It must hold either the actions "
        f"({listing(costs.actions)}) or the outcomes ({listing(costs.outcomes)}). Read each label as one of "
        f"those, as in {_example_of_map(column, labels, 'ACTION')}."
    )


def ways_to_two_outcomes(actual: str, labels: Sequence[str], positive: object) -> str:
    """Return the sentences on what to do with more than two outcomes, where only two can be priced."""
    if _look_like_counts(labels):
        return (
            f"{_IF_BANDS} If these are labels, read them as two with {Arg.MAP}, or price every outcome with "
            f"{Arg.COSTS}."
        )
    example = LabelMap(actual, ((str(labels[0] if positive is None else positive), "1"),), "0")
    return (
        f"To set one against all the rest, give {Arg.MAP.given(quoted(str(example), 200))}"
        f"{'' if positive is None else f' in place of {Arg.POSITIVE}'}. To leave out the rows of some, which changes "
        f"the answer, use {Arg.WHERE}. Or price every outcome with {Arg.COSTS}."
    )


def _example_of_map(column: str, labels: Sequence[str], placeholder: str) -> str:
    """Return the option that would map the first few of these labels, with a placeholder for what each is read as."""
    example = LabelMap(column, tuple((label, placeholder) for label in labels[:_LABELS_IN_EXAMPLE]))
    return Arg.MAP.given(quoted(str(example), 200))


def _look_like_counts(labels: Sequence[str]) -> bool:
    """Return whether a column's labels are several numbers that are not all single digits, as in a table of bands."""
    are_numbers = all(label.replace(".", "", 1).rstrip("%").isdecimal() for label in labels)
    return are_numbers and len(labels) > 2 and any(len(label) > 1 for label in labels)
