"""The steps of an evaluation: which are loaded, and the order of their caveats."""

import subprocess
import sys

import stakes
from stakes import Costs


def test_a_plain_evaluation_imports_no_step_that_does_not_apply():
    code = (
        "import sys, stakes; "
        "cases = {'y': [0, 0, 1, 0, 1, 1] * 9, 's': [0.1, 0.2, 0.3, 0.4, 0.7, 0.9] * 9}; "
        "stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=4), actual='y', score='s'); "
        "print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    loaded = {name.rpartition(".")[2] for name in modules if name.startswith("stakes.analysis.evaluation.")}
    assert "pipeline" in loaded
    assert loaded.isdisjoint(
        [
            "segments",
            "constraint_report",
            "drift",
            "knock_outs",
            "team_size",
            "unobserved",
            "realtime",
            "capacity_table",
        ]
    )


def test_caveats_are_listed_by_priority_and_not_in_the_order_of_their_steps():
    cases = {"y": [0, 1] * 150, "s": [10, 90] * 150}
    result = stakes.evaluate(cases, Costs.binary(fp=1, fn=4), actual="y", score="s", in_sample=True)
    assert [caveat.code for caveat in result.caveats] == ["too-good", "in-sample", "not-probabilities"]
