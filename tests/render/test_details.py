"""The details are listed without being made, and a plain answer does not import those that it leaves out."""

import subprocess
import sys

from stakes.render.details import DETAILS, available
from stakes.render.wording.naming import in_plain_words

PLAIN_ANSWER = """
import sys, stakes
cases = {"y": [0, 1, 0, 0] * 50, "s": [0.1, 0.8, 0.3, 0.6] * 50}
str(stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=4), actual="y", score="s"))
print(*(name.rpartition(".")[2] for name in sys.modules if name.startswith("stakes.render.sections.")))
"""


def test_a_detail_is_listed_just_when_it_has_a_section(results, kind):
    findings = in_plain_words(results(kind).exact)
    assert available(findings) == [name for name, sections in DETAILS.items() if any(sections(findings))]


def test_a_plain_answer_does_not_import_the_details():
    imported = subprocess.run([sys.executable, "-c", PLAIN_ANSWER], capture_output=True, text=True, check=True).stdout
    assert "policies" in imported.split()
    assert {"audit", "operations", "score_tables", "what_if", "workload"}.isdisjoint(imported.split())
