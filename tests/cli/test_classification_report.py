"""`stakes compare` on scikit-learn's classification report, against the counts that the report was made from."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import classification_report, confusion_matrix

import stakes
from stakes import Costs

COSTS, LINE = Costs.binary(fp=1, fn=5), "compare m.txt --fp 1 --fn 5"


def cases(counts, classes=("leave", "stay")):
    return [np.repeat(np.array(classes)[order], counts) for order in ([0, 0, 1, 1], [0, 1, 0, 1])]


def four_counts(result):
    metrics = result.policies[0].metrics
    return metrics.tp, metrics.fn, metrics.fp, metrics.tn


def note(result):
    return next(x.message for x in result.caveats if x.code == "counts-from-rates")


COUNTS = (30, 8, 12, 150)
PRINTED = classification_report(*cases(COUNTS))
AS_DICT = classification_report(*cases(COUNTS), output_dict=True)
FRAME = pd.DataFrame(AS_DICT)
FORMS = {
    "printed": PRINTED,
    "among other output": f">>> print(report)\nAccuracy: 0.9\nReport: {PRINTED}\nAUC 0.93\n",
    "as a string": repr(PRINTED),
    "single spaces": re.sub(r" +", " ", PRINTED).strip(),
    "decimal commas": PRINTED.replace(".", ","),
    "older": PRINTED[: PRINTED.index("    accuracy")] + "avg / total 0.90 0.90 0.90 200\n",
    "JSON": json.dumps(AS_DICT, indent=2),
    "dict": str(AS_DICT),
    "percentages": ",Precision,Recall,F1 score,Support\nleave,71%,79%,75%,38\nstay,95%,93%,94%,162\n",
    **{
        f"{name} {way}": save(frame)
        for way, frame in {"across": FRAME, "down": FRAME.T}.items()
        for name, save in {
            "CSV": pd.DataFrame.to_csv,
            "rounded": lambda x: x.round(2).to_csv(sep=";", decimal=","),
            "printed": pd.DataFrame.to_string,
            "to_json": pd.DataFrame.to_json,
            "numbered": lambda x: x.reset_index().to_csv(),
        }.items()
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_counts_and_asks_for_the_positive_class(shell, form):
    shell.write("m.txt", FORMS[form])
    result = stakes.compare("m.txt", COSTS, positive="leave")
    assert (four_counts(result), note(result).startswith("Only one")) == (COUNTS, True)
    assert four_counts(stakes.compare("m.txt", COSTS, positive="stay")) == COUNTS[::-1]
    shell.refuses(LINE + " --prevalence 10%", "--positive")


def test_dicts_frames_and_sheets(shell):
    FRAME.to_excel("across.xlsx")
    FRAME.T.round(2).to_excel("down.xlsx")
    for source in (AS_DICT, {"A": AS_DICT}, FRAME, FRAME.T, FRAME.T.reset_index(), "across.xlsx", "down.xlsx"):
        assert four_counts(stakes.compare(source, COSTS, positive="leave")) == COUNTS


@pytest.mark.parametrize("digits", [1, 2, 4])
@pytest.mark.parametrize("most", [3, 40, 3_000, 200_000])
def test_the_stated_ranges_hold_the_true_counts(shell, digits, most):
    random = np.random.default_rng(most + digits)
    for _ in range(6):
        counts = random.integers(0, most, 4) // random.choice([1, 1, 50], 4) + [0, 1, 0, 1]
        options = {"sample_weight": counts, "zero_division": random.integers(2).item()}
        shell.write("m.txt", classification_report([1, 1, 0, 0], [1, 0, 1, 0], digits=digits, **options))
        result = stakes.compare("m.txt", COSTS)
        spans = re.findall(r"(\d+)(?: to (\d+))? of the", note(result).replace(",", ""))
        for (low, high), cell in zip(spans, (2, 1), strict=True):
            assert int(low) <= counts[cell] <= int(high or low)
            assert int(low) <= four_counts(result)[cell] <= int(high or low)
        unrounded = classification_report([1, 1, 0, 0], [1, 0, 1, 0], output_dict=True, **options)
        assert four_counts(stakes.compare(unrounded, COSTS)) == tuple(counts)


def test_open_counts_are_said_to_be_approximate(shell):
    # Either recall may be from 0.895 to 0.905.
    shell.write("m.txt", classification_report(*cases((900, 100, 100, 900))))
    words = shell.run(LINE + " --positive leave").words
    assert "95 to 105 of the 1,000 cases of 'leave'" in words
    assert "take those as 100 and 100, so they are approximate" in words


def test_intervals_allow_for_open_counts():
    """Five misses and five false alarms either way are worth 5 x 5 + 5 x 1, beyond the matrix's own interval."""
    costs = stakes.Costs.binary(fp=1, fn=5)
    row = {"precision": 0.9, "recall": 0.9, "f1-score": 0.9, "support": 1000}
    vague = stakes.compare(
        {"m": {"leave": row, "stay": row, "macro avg": row | {"support": 2000}}}, costs, positive="leave"
    )
    exact = stakes.compare({"m": stakes.Counts(tp=900, fn=100, fp=100, tn=900)}, costs)["m"]
    assert (vague["m"].low, vague["m"].high) == pytest.approx((exact.low - 30, exact.high + 30))
    # Wilson's lower limit for 895 of 1,000.
    assert vague["m"].metrics.sensitivity_low == pytest.approx(0.8745, abs=1e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_a_matrix_beside_the_report_is_read_instead(shell, order):
    actual, predicted = cases((9_013, 987, 1_021, 8_979), (1, 0))
    parts = [classification_report(actual, predicted), str(confusion_matrix(actual, predicted))]
    shell.write("m.txt", "\n".join(parts[::order]))
    assert shell.json(LINE + " --counts-rows outcomes")["m"]["total_cost"] == 1_021 + 5 * 987


THREE = ["a", "b", "c", "a", "b"], ["a", "b", "c", "b", "c"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (classification_report(*THREE), ["it has 3", "confusion matrix"]),
        (json.dumps(classification_report(*THREE, output_dict=True)), ["it has 3", "confusion matrix"]),
        (classification_report(*THREE, labels=["a", "b"]), ["'micro avg'", "confusion matrix"]),
        (re.sub(r" +c .*\n", "", classification_report(*THREE)), ["4 cases", "has 5"]),
        (PRINTED.replace("0.71", "0.61"), ["No confusion matrix"]),
        (PRINTED + PRINTED, ["more than one"]),
        (FRAME.T.drop(columns="support").rename_axis("model").to_csv(), ["'support'"]),
        (FRAME.T.to_csv(index=False), ["does not name every class"]),
        (classification_report(*cases(COUNTS), sample_weight=[0.7] * 200), ["whole number"]),
        ("class,precision,recall\nleave,0.71,0.79\nstay,0.95,0.93\n", ["classes of one model"]),
        ("Method,precision,recall,support\nx,0.5,0.8,100\ny,0.25,0.9,100\n", ["--rename 'Method=model'"]),
    ],
)
def test_refusals(shell, text, words):
    shell.write("m.txt", text)
    shell.refuses(LINE + " --prevalence 10%", *words)


def test_a_winner_that_rounding_could_reverse_is_a_warning():
    def report(recall):
        rows = {"leave": {"precision": 0.9, "recall": recall}, "stay": {"precision": recall, "recall": 0.9}}
        average = {"precision": None, "recall": None, "support": 2000}
        return {name: {**row, "support": 1000} for name, row in rows.items()} | {"macro avg": average}

    def codes(recall):
        result = stakes.compare({"a": report(0.9), "b": report(recall)}, COSTS, positive="leave")
        return {caveat.code for caveat in result.caveats}

    assert "rounding-decides" in codes(0.89) and "rounding-decides" not in codes(0.87)
