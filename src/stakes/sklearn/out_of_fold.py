"""Scores from models that did not see the case. Unlike `cross_val_predict`, this takes any splits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.parallel import Parallel, delayed

from stakes.core.errors import StakesError, listing
from stakes.data.table import Array


def out_of_fold(
    estimator: Any,
    X: Any,
    y: Array,
    splits: Iterable[tuple[Any, Any]],
    *,
    method: str,
    params: Mapping[str, Any],
    n_jobs: int | None,
) -> tuple[Array, Array]:
    """The positions of the tested cases, ascending and once for each split that tests them, and their scores."""
    positions = np.arange(len(y))
    folds = [(positions[train], positions[test]) for train, test in splits if len(positions[test])]
    if not folds:
        raise StakesError("cv tests no case. A generator of splits serves only one fit, so give a splitter or a list.")
    responses = Parallel(n_jobs)(delayed(_fold)(clone(estimator), X, y, *fold, method, params) for fold in folds)
    tested = np.concatenate([test for _, test in folds])
    order = np.argsort(tested, kind="stable")
    return tested[order], np.concatenate(responses)[order]


def _fold(estimator: Any, X: Any, y: Array, train: Array, test: Array, method: str, params: Mapping[str, Any]) -> Array:
    classes, seen = np.unique(y), np.unique(y[train])
    if len(seen) < len(classes) and method != "predict_proba":
        raise StakesError(f"A split of cv trains on only {listing(seen)}, so {method} cannot score the other classes.")
    X_train, X_test = _safe_indexing(X, train), _safe_indexing(X, test)
    if get_tags(estimator).input_tags.pairwise:
        X_train, X_test = (_safe_indexing(rows, train, axis=1) for rows in (X_train, X_test))
    fitting = {name: _safe_indexing(x, train) if _is_per_case(x, len(y)) else x for name, x in params.items()}
    response = np.asarray(getattr(estimator.fit(X_train, y[train], **fitting), method)(X_test))
    if len(seen) == len(classes):
        return response
    # The type is kept, so that 32-bit scores are read now as they will be when predicting.
    chances = np.zeros((len(test), len(classes)), response.dtype)
    chances[:, np.searchsorted(classes, seen)] = response
    return chances


def _is_per_case(value: Any, cases: int) -> bool:
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    return shape[:1] == (cases,)
