"""Noticing a score that is the probability of the predicted class, and so ranks the predicted negatives backwards."""

from statistics import NormalDist

import numpy as np

from stakes.analysis.study import Study
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import column_key
from stakes.data.cases import Lookalikes
from stakes.data.table import Array

_FALSE_ALARMS = 0.005
# Of each outcome. With fewer, even a perfect ranking comes by chance more often than that, and the error is unreliable.
_FEWEST = 5
# In standard errors, among the rows that a column calls negative: how far forwards a score must rank to be cleared,
# and how far backwards to be doubted where the user gave that column another role.
_FORWARDS, _BACKWARDS = 1.0, -2.0


def require_positive_scores(study: Study, lookalikes: Lookalikes, scores: list[str], asked: list[str]) -> None:
    """`asked` are the columns that have a role. Only a score that lies in 0.5 to 1 costs a look at the others."""
    if study.positive is None:
        return
    census = study.census
    outcomes = [study.costs.outcomes[1 - study.positive], study.costs.outcomes[study.positive]]
    for name in scores:
        if study.trusts(name) or census.lows[name].min() < 0.5 or census.highs[name].max() > 1:
            continue
        tallies = lookalikes(name, outcomes)
        roles = set(map(column_key, asked))
        doubts = {x: _doubt(counts, len(tallies), column_key(x) in roles) for x, counts in tallies.items()}
        if found := {column: aucs for column, aucs in doubts.items() if aucs}:
            column = max(found, key=lambda each: found[each][1])
            raise StakesError(
                f"{quoted(name)} lies from 0.5 to 1, and looks like the probability of the class in {quoted(column)}: "
                f"read so, its AUC is {found[column][1]:.2f}, not {found[column][0]:.2f}. If it is, give --predicted "
                f"{quoted(column)}. If it is the probability of {quoted(outcomes[1])}, give --trust {quoted(name)}."
            )


def _doubt(counts: Array, candidates: int, has_role: bool) -> tuple[float, float] | None:
    """The AUC as it stands and once turned, if that is significantly better by DeLong's paired test.

    `counts` is by outcome, the column's label and the score's bin, with the negative class first.
    """
    sizes = counts.sum(axis=(1, 2))
    is_copy = not counts[0, 1].any() and not counts[1, 0].any()
    if is_copy or sizes.min() < _FEWEST:
        return None
    bins = counts.shape[2]
    plain = _placements(counts.sum(axis=1))[:, None, :]
    in_order = _placements(np.concatenate([counts[:, 0, ::-1], counts[:, 1]], axis=1))
    turned = np.stack([in_order[:, :bins][:, ::-1], in_order[:, bins:]], axis=1)
    gain, error = _mean_and_error(turned - plain, counts)
    if gain < -NormalDist().inv_cdf(_FALSE_ALARMS / candidates) * error:
        return None
    # A queue of alerts may have a telling yes/no column too, but its score still points the same way in every row.
    negatives, lean = counts[:, 0], 0.0
    if negatives.sum(axis=1).all():
        auc, error = _mean_and_error(_placements(negatives), negatives)
        lean = (auc - 0.5) / error
    if lean > (_BACKWARDS if has_role else _FORWARDS):
        return None
    before = float((plain[1] * counts[1]).sum() / sizes[1])
    return before, before + gain


def _placements(counts: Array) -> Array:
    """By outcome and rising score: the share of the other outcome's cases that are on the right side of it."""
    below = (counts.cumsum(axis=1) - counts / 2) / counts.sum(axis=1, keepdims=True)
    return np.stack([1 - below[1], below[0]])


def _mean_and_error(placements: Array, counts: Array) -> tuple[float, float]:
    """The last term keeps a handful of cases that happen to agree from having no error."""
    sizes = [each.sum() for each in counts]
    mean = (placements[1] * counts[1]).sum() / sizes[1]
    variance = sum(((placements[y] - mean) ** 2 * counts[y]).sum() / sizes[y] ** 2 for y in (0, 1))
    return float(mean), float(np.sqrt(variance + 0.25 / (sizes[0] * sizes[1])))
