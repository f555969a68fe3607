"""The page takes every layout of counts that `compare` does, pasted or uploaded, and no table of bands."""

import pytest

REPORT = "  precision recall f1-score support\n\nleave 0.71 0.79 0.75 38\nstay 0.95 0.93 0.94 162\n"
MATRIX = '{\n "labels": ["stay", "leave"],\n "matrix": [[150, 12], [8, 30]]\n}'


@pytest.mark.parametrize("is_pasted", [True, False])
@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("threshold,tp,fn,fp,tn\n0.3,30,8,12,150\n0.5,20,18,2,160\n", {}),
        ("threshold precision recall n\n0.3 0.6 0.75 160\n", {"prevalence": "20%"}),  # 16 false alarms and 8 misses
        ("Cell\tCases\nTrue Positives\t30\nFalse Positives\t12\nFalse Negatives\t8\nTrue Negatives\t150\n", {}),
        ('[{"model": "A", "tp": 30, "fn": 8, "fp": 12, "tn": 150}]', {}),
        (MATRIX, {"counts_rows": "outcomes", "positive": "leave"}),
        (REPORT, {"positive": "leave"}),
    ],
)
def test_layouts(empty, text, answers, is_pasted):
    if is_pasted:
        empty.press("paste")
        empty.edit({"matrix.0": text})
    else:
        empty.bring("cases", "m.txt", text)
    for name, value in answers.items():
        empty.edit({name: value})
    empty.state(*(("leave", "stay") if "positive" in answers else ("positive", "negative")), 0, 1, 5, 0)
    assert empty.errors() == {}
    assert empty.answer().result.policies[0].total_cost == (56 if "prevalence" in answers else 52)


def test_a_renaming_need_not_suit_the_later_pastes(empty):
    empty.press("paste")
    empty.press("add-matrix")
    empty.edit({"matrix.0": "Method,fp,fn\nA,12,8\nB,2,18", "matrix.1": "fp,fn\n1,1"})
    assert "Method=model" in empty.errors()["matrix.0"]
    empty.edit({empty.session.form.lines("rename")[0]: "Method=model"})
    assert empty.errors() == {}
    empty.state("positive", "negative", 0, 1, 5, 0)
    assert [policy.total_cost for policy in empty.answer().result.policies[:3]] == [52, 92, 6]


@pytest.mark.parametrize(
    "text", ["band,accounts,bads\n1,100,50\n2,100,25\n", "Band,n,Bad rate\nA,100,50%\nB,100,25%\n"]
)
def test_a_table_of_bands_is_not_taken_for_counts(empty, text):
    empty.bring("cases", "bands.csv", text)
    assert empty.session.inputs.matrices is None
