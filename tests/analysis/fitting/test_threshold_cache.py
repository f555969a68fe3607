"""What the threshold search keeps in memory, and that the answers do not depend on it."""

import numpy as np
import pytest

import stakes
from stakes import Costs
from stakes.analysis.fitting import threshold_cache
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.fitting.search import ByCut, CutSearch
from stakes.analysis.fitting.threshold_cache import ThresholdCache
from stakes.core.constraints import NO_CONSTRAINTS


def search_in(cache, parts=(0,), cuts=1, bins=10):
    table = ByCut.from_table(np.zeros((cuts, bins)))
    return cache.search(parts, NO_CONSTRAINTS, lambda: CutSearch(table, table))


def evaluate_two_models():
    random = np.random.default_rng(0)
    score = random.random(400)
    cases = {"y": random.random(400) < score, "a": score, "b": random.random(400)}
    return stakes.evaluate(cases, Costs.binary(fp=1, fn=5), actual="y", score=["a", "b"])


def test_a_search_is_kept_for_its_own_rows():
    cache = ThresholdCache()
    assert search_in(cache) is search_in(cache)
    assert search_in(cache) is not search_in(cache, parts=(1,))


@pytest.mark.parametrize(("cuts", "bins", "is_kept"), [(1, 300_000, True), (1, 300_001, False), (2, 150_001, False)])
def test_a_large_search_is_not_kept(cuts, bins, is_kept):
    cache = ThresholdCache()
    assert (search_in(cache, cuts=cuts, bins=bins) is search_in(cache, cuts=cuts, bins=bins)) == is_kept


def test_other_costs_share_the_sums_but_not_the_searches():
    cache, repriced = ThresholdCache(), ThresholdCache()
    search = search_in(cache)
    repriced.share_sums_of(cache)
    repriced.sums[(0,), 0, 1, 1] = np.ones(3)
    assert len(cache.sums) == 1
    assert search_in(repriced) is not search

    cache.clear()
    assert (len(cache.sums), len(repriced.sums)) == (0, 1)
    assert search_in(cache) is not search


def test_several_costs_are_held_for_few_rows_or_where_only_weights_are_summed():
    assert ThresholdCache.can_hold_several_costs(2_000_000, sums_only_weights=False)
    assert not ThresholdCache.can_hold_several_costs(2_000_001, sums_only_weights=False)
    assert ThresholdCache.can_hold_several_costs(2_000_001, sums_only_weights=True)


def test_each_of_several_models_frees_its_cache_once_fitted(monkeypatch):
    forget, held = ScoredModel.forget_searches, {}

    def watched(model):
        before = bool(model.threshold_costs.cache.sums)
        forget(model)
        held.setdefault(model.name, (before, bool(model.threshold_costs.cache.sums)))

    monkeypatch.setattr(ScoredModel, "forget_searches", watched)
    evaluate_two_models()
    assert held == {"a": (True, False), "b": (True, False)}


def test_the_answer_is_the_same_when_no_search_is_kept(monkeypatch):
    usual = str(evaluate_two_models().showing("policies"))
    monkeypatch.setattr(threshold_cache, "_MOST_PAIRS_KEPT", 0)
    assert str(evaluate_two_models().showing("policies")) == usual
