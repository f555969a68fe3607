"""Detects a score that is the probability of the predicted class, and so ranks the predicted negatives backwards."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.placements import placements
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import column_key, find_label, name_key
from stakes.core.words import series
from stakes.io.cases.layout import Lookalikes
from stakes.io.cases.predicted import Lookalike

# The level of the test, shared among the columns that hold the outcomes' labels, and among those that hold others.
_FALSE_ALARMS, _OTHER_FALSE_ALARMS = 0.005, 0.001
_PYCARET_SCORE, _PYCARET_LABEL = "prediction_score", "prediction_label"
# With fewer cases of an outcome, even a perfect ranking comes by chance too often, and the error is unreliable.
_FEWEST_OF_EACH_OUTCOME = 5
# In standard errors, among the rows that a column calls negative: how far backwards a score must rank to be doubted,
# and how far where the user gave that column another role, or where it has other labels.
_BACKWARDS, _WITH_A_ROLE, _FAR_BACKWARDS = -1.5, -2.0, -3.0


@dataclass(frozen=True)
class _Suspect:
    """Holds a column that seems to hold the predicted class, of which the score is the probability.

    `holds_outcomes` says whether its labels are the outcomes' own. `aucs` has the score's AUC as it stands and when
    read that way, if a test found it.
    """

    column: str
    holds_outcomes: bool
    aucs: tuple[float, float] | None = None


def refuse_predicted_class_scores(
    problem: Problem, lookalikes: Lookalikes, scores: list[str], asked: list[str]
) -> None:
    """Raise if one of the `scores` looks like the probability of the predicted class, and not of the positive one.

    `lookalikes` reads the input again for columns that may hold that class. So it is called only for a score that keeps
    to the upper half of its scale, or has PyCaret's name. `asked` are the columns that the user gave a role.
    """
    if problem.positive is None:
        return
    outcomes = [problem.costs.outcomes[1 - problem.positive], problem.costs.outcomes[problem.positive]]
    for name in scores:
        low, high = problem.totals.lows[name].min(), problem.totals.highs[name].max()
        top = 1 if high <= 1 else 100
        is_high, is_named = low >= top / 2 and high > top / 2, name_key(name) == _PYCARET_SCORE and low >= 0
        if problem.trusts(name) or high > top or not (is_high or is_named):
            continue
        columns = lookalikes(name, top, outcomes)
        suspects = _suspects_by_auc(columns, outcomes, set(map(column_key, asked))) if is_high else []
        if suspects := suspects or (_suspects_by_name(columns, outcomes) if is_named else []):
            raise _refusal(name, top, max(suspects, key=lambda x: (x.holds_outcomes, x.aucs and x.aucs[1])), outcomes)


def _refusal(score: str, top: int, suspect: _Suspect, outcomes: list[str]) -> StakesError:
    """Return the error for a score that seems to be of the predicted class. `top` ends its scale, at 1 or 100.

    `outcomes` has the negative label first.
    """
    name, column = quoted(score), quoted(suspect.column)
    finding = f"{name} is PyCaret's name for the probability of the class in {column}."
    if suspect.aucs:
        finding = (
            f"{name} lies from {top / 2:g} to {top}, and looks like the probability of the class in {column}: "
            f"read so, its AUC is {suspect.aucs[1]:.2f}, not {suspect.aucs[0]:.2f}."
        )
    steps = [f"divide {name} by 100"] if top > 1 else []
    if not suspect.holds_outcomes:
        steps.append(f"replace each label in {column} by the outcome that it stands for ({listing(sorted(outcomes))})")
    return StakesError(
        f"{finding} If it is, {series([*steps, f'give {Arg.PREDICTED.given(column)}'])}. "
        f"If it is the probability of {quoted(outcomes[1])}, give {Arg.TRUST.given(name)}."
    )


def _counts_negative_first(column: Lookalike, outcomes: list[str]) -> Array | None:
    """Return the counts of a column that may hold the predicted class, reordered so that its negative label is first.

    They are by outcome, label and bin of the score. It is None if the column's labels are not the outcomes.
    """
    places = [find_label(label, outcomes) for label in column.labels]
    return None if None in places else column.counts[:, ::-1] if places[0] else column.counts


def _suspects_by_auc(columns: Mapping[str, Lookalike], outcomes: list[str], roles: set[str]) -> list[_Suspect]:
    """Return the columns which, taken as the predicted class, make the score rank significantly better.

    A column with other labels than the outcomes is tried both ways round, on stronger evidence and with a level of its
    own. One among the `roles`, which the user named for another purpose, needs stronger evidence too.
    """
    own = {
        name: counts for name, each in columns.items() if (counts := _counts_negative_first(each, outcomes)) is not None
    }
    others = {name: each.counts for name, each in columns.items() if name not in own and len(each.labels) == 2}
    suspects = [
        _Suspect(
            name,
            True,
            _aucs_if_improved(
                counts, _FALSE_ALARMS / len(own), _WITH_A_ROLE if column_key(name) in roles else _BACKWARDS
            ),
        )
        for name, counts in own.items()
    ]
    suspects += [
        _Suspect(
            name, False, _aucs_if_improved(counts[:, ::step], _OTHER_FALSE_ALARMS / (2 * len(others)), _FAR_BACKWARDS)
        )
        for name, counts in others.items()
        for step in (1, -1)
    ]
    return [each for each in suspects if each.aucs]


def _suspects_by_name(columns: Mapping[str, Lookalike], outcomes: list[str]) -> list[_Suspect]:
    """Return the columns that have PyCaret's name for the predicted class, which need no test.

    One is cleared if its label is just a cut of the score, which shows that the score has been overwritten.
    """
    suspects = []
    for name, column in columns.items():
        if name_key(name) == _PYCARET_LABEL:
            ordered = _counts_negative_first(column, outcomes)
            first, second = map(np.flatnonzero, (column.counts if ordered is None else ordered).sum(axis=0))
            is_cut = (
                len(first) and len(second) and (first[-1] <= second[0] or (ordered is None and second[-1] <= first[0]))
            )
            if len(first) and not is_cut:
                suspects.append(_Suspect(name, ordered is not None))
    return suspects


def _aucs_if_improved(counts: Array, level: float, most_lean: float) -> tuple[float, float] | None:
    """Return the score's AUC as it stands, and when read as the probability of the class that a column predicts.

    It is None unless the second is better by DeLong's paired test at this `level`. Among the rows called negative, the
    score must also rank backwards: the z-score of their AUC against one half must be at most `most_lean`, which is
    negative. `counts` is by outcome, the column's label and the score's bin, with the negative class first.
    """
    sizes = counts.sum(axis=(1, 2))
    is_copy = not counts[0, 1].any() and not counts[1, 0].any()
    if is_copy or sizes.min() < _FEWEST_OF_EACH_OUTCOME:
        return None
    bins = counts.shape[2]
    plain = placements(counts.sum(axis=1)).shares[:, None, :]  # (outcomes, 1, bins)
    # Turned, the rows called negative rank below all the others, and backwards.
    in_turned_order = placements(np.concatenate([counts[:, 0, ::-1], counts[:, 1]], axis=1)).shares
    if_called_negative = in_turned_order[:, :bins][:, ::-1]
    if_called_positive = in_turned_order[:, bins:]
    turned = np.stack([if_called_negative, if_called_positive], axis=1)  # (outcomes, labels, bins)
    gain, error = _mean_and_error(turned - plain, counts)
    if gain < -NormalDist().inv_cdf(level) * error:
        return None
    # A queue of alerts may have a telling yes/no column too, but its score still points the same way in every row.
    called_negative, lean = counts[:, 0], 0.0
    if called_negative.sum(axis=1).all():
        auc, error = _mean_and_error(placements(called_negative).shares, called_negative)
        lean = (auc - 0.5) / error
    if lean > most_lean:
        return None
    before = float((plain[1] * counts[1]).sum() / sizes[1])
    return before, before + gain


def _mean_and_error(shares: Array, counts: Array) -> tuple[float, float]:
    """Return an AUC from DeLong's placements, or a difference of two from their differences, and its standard error.

    With n[y] cases of the outcome y, which is the first axis of both arrays:

        variance = sum over y of (sum over its cases of (share - mean)^2) / n[y]^2  +  1 / (4 n[0] n[1])

    The last term keeps a handful of cases that happen to agree from having no error.
    """
    sizes = [of_outcome.sum() for of_outcome in counts]
    mean = (shares[1] * counts[1]).sum() / sizes[1]
    variance = sum(((shares[y] - mean) ** 2 * counts[y]).sum() / sizes[y] ** 2 for y in (0, 1))
    return float(mean), float(np.sqrt(variance + 0.25 / (sizes[0] * sizes[1])))
