"""This module scores each case with a model that did not see it. Unlike `cross_val_predict`, it takes any splits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.parallel import Parallel, delayed

from stakes.backends.table import Array
from stakes.core.errors import StakesError, listing

# The fractional parts of any run of its multiples spread evenly between 0 and 1.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def out_of_fold(
    estimator: Any,
    X: Any,
    y: Array,
    classes: Array,
    splits: Iterable[tuple[Any, Any]],
    *,
    method: str,
    params: Mapping[str, Any],
    n_jobs: int | None,
    seed: int,
) -> tuple[Array, Array]:
    """Fit a clone of the estimator for each split, and return the tested cases' positions, ascending, and their scores.

    `method` names the scoring method, `params` go to `fit`, and `classes` are those of `y`, sorted. A case that several
    splits test gets one of its scores, picked with `seed`.
    """
    positions = np.arange(len(y))
    folds = [(positions[train], positions[test]) for train, test in splits if len(positions[test])]
    if not folds:
        raise StakesError("cv tests no case. A generator of splits serves only one fit, so give a splitter or a list.")
    codes = np.searchsorted(classes, y)
    is_seen = [np.bincount(codes[train], minlength=len(classes)) > 0 for train, _ in folds]
    for seen in is_seen:
        if not seen.all() and method != "predict_proba":
            raise StakesError(
                f"A split of cv trains on only {listing(classes[seen])}, so {method} cannot score the other classes."
            )
    responses = Parallel(n_jobs)(delayed(_score_fold)(clone(estimator), X, y, *fold, method, params) for fold in folds)
    responses = list(map(_for_every_class, responses, is_seen))
    tested, response = np.concatenate([test for _, test in folds]), np.concatenate(responses)
    outcomes = codes[tested]
    if len(untested := np.delete(classes, outcomes)):
        raise StakesError(f"cv tests no case of the class {listing(untested)}, so no rule can be tuned.")
    scores = response if response.ndim == 1 else response[np.arange(len(tested)), outcomes]
    chosen = _one_for_each_case(tested, outcomes, scores, seed)
    return tested[chosen], response[chosen]


def _one_for_each_case(cases: Array, outcomes: Array, scores: Array, seed: int) -> Array:
    """Pick one score for each case, however many splits tested it, and return the picks' indices in order of case.

    The three arrays have an entry for each time that a case was tested. The picks are a systematic sample: cases of one
    outcome and like scores take turns at a low, middle or high one of their own.

    Keeping them all would count a case several times. Their mean would be an ensemble's score, which is better and less
    spread than that of the one model that will predict.
    """
    if np.bincount(cases).max() == 1:
        return np.argsort(cases)
    rows = np.lexsort([scores, cases])
    _, firsts, times = np.unique(cases[rows], return_index=True, return_counts=True)
    means = np.add.reduceat(scores[rows], firsts) / times
    turns = np.argsort(np.lexsort([means, outcomes[rows[firsts]]]))
    quantiles = (np.random.default_rng(seed).random() + turns * _GOLDEN_RATIO) % 1
    return np.asarray(rows[firsts + (quantiles * times).astype(np.intp)])


def _score_fold(
    estimator: Any, X: Any, y: Array, train: Array, test: Array, method: str, params: Mapping[str, Any]
) -> Array:
    """Fit the estimator to the `train` rows, and return what its `method` gives for the `test` rows."""
    X_train, X_test = _safe_indexing(X, train), _safe_indexing(X, test)
    if get_tags(estimator).input_tags.pairwise:
        X_train, X_test = (_safe_indexing(rows, train, axis=1) for rows in (X_train, X_test))
    fitting = {name: _safe_indexing(x, train) if _is_per_case(x, len(y)) else x for name, x in params.items()}
    return np.asarray(getattr(estimator.fit(X_train, y[train], **fitting), method)(X_test))


def _for_every_class(response: Array, is_seen: Array) -> Array:
    """Return probabilities with a column for every class, which is zero for a class that the model never saw."""
    if is_seen.all():
        return response
    # The type is kept, so that 32-bit scores are read now as they will be when predicting.
    chances = np.zeros((len(response), len(is_seen)), response.dtype)
    chances[:, is_seen] = response
    return chances


def _is_per_case(value: Any, cases: int) -> bool:
    """Return whether a keyword's value has one entry for each case, and so must be split with the rows."""
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    return shape[:1] == (cases,)
