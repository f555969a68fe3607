"""An error names keywords that the function which was called really has."""

import pytest
from sklearn.linear_model import LogisticRegression

import stakes
from stakes import Costs, Counts, StakesError
from stakes.sklearn import CostDecisionClassifier

COSTS = Costs.binary(fp=1, fn=5)
THREE = {"y": ["a", "b", "c"], "s": [0.1, 0.5, 0.9]}
X, Y = [[x] for x in range(20)], [0, 1] * 10


def result(**options):
    cases = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9], "d": [0, 1, 0, 1]}
    return stakes.evaluate(cases, COSTS, actual="y", score="s", **options)


def estimator(**settings):
    return CostDecisionClassifier(LogisticRegression(), COSTS, **settings)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stakes.evaluate(THREE, COSTS, actual="y", score="s"), "`Costs.binary(fp=)` and `Costs.binary(fn=)`"),
        (
            lambda: stakes.compare([[1, 2, 3]] * 3, COSTS, counts_rows="outcomes"),
            "are for two. Give `costs=Costs.load(FILE)`.",
        ),
        (lambda: Counts(tp=1, fn=1, fp=1, tn=1, prevalence=0.1), "use `prevalence=` of `compare`."),
        (lambda: result().policy_named("s tunde"), "with `name=`."),
        (lambda: result(decision="d", choose="d given").policy, "with `choose=`."),
        (lambda: result().report("memo.pdf"), "`path='memo.pdf'` must end in"),
        (lambda: result(report="memo.pdf"), "`report='memo.pdf'` must end in"),
        (lambda: estimator(trust="amount").fit(X, Y), "`trust='amount'` has no effect: no cost reads that column."),
        (lambda: estimator(pos_label=2).fit(X, Y), "`pos_label=` names '2'"),
    ],
)
def test_wording(call, words):
    with pytest.raises(StakesError) as raised:
        call()
    assert words in str(raised.value)
