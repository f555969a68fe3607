"""For each kind of column: values, conditions on them, and the action that each value gets, worked out by hand."""

from dataclasses import replace
from datetime import date, datetime

import polars as pl
from sql_policies import threshold

from stakes.core.decider import Decider
from stakes.core.knock_outs import KnockOut, KnockOuts
from stakes.core.rules import Score, SegmentBands
from stakes.core.truth import ByLabel

# F is flagged by the knock-out, p is passed by the score, and - gets no decision.
ACTIONS = {"F": "flag", "p": "pass", "-": None}
LONG_ID = 2**53 + 1

# For each set of values: its kind, the values, and by condition their actions.
VALUES = {
    "counts": (
        "number",
        [0, 1, 10, 100, None],
        {
            "x == 0": "Fppp-",
            "x != 1": "FpFF-",
            "x in (1, 100)": "pFpF-",
            "x not in ('1', '10')": "FppF-",
            "1 <= x < 100": "pFFp-",
            "not x > 1": "FFpp-",
            "x == ''": "ppppF",
            "x != '' and x >= 10": "ppFFp",
            "x in ('', '0')": "FpppF",
            "x == 'yes'": "pFpp-",
            "x in ('none', '10')": "ppFp-",
            "10 / x > 2": "-Fpp-",
            "x == 0 or 10 / x > 2": "FFpp-",
            "x < 2.5": "FFpp-",
        },
    ),
    # In 32 bits, 0.7 is stored below its decimal and 0.4 above.
    "rates": (
        "number",
        [0.4, 0.7, 1.5, None],
        {"x >= 0.7": "pFF-", "x < 0.7": "Fpp-", "x <= 0.4": "Fpp-", "x > 0.4": "pFF-", "x in (0.4, 1.5)": "FpF-"},
    ),
    "long ids": ("number", [LONG_ID, LONG_ID - 1], {f"x == {LONG_ID}": "Fp"}),
    "flags": (
        "boolean",
        [True, False, None],
        {
            "x == 1": "Fp-",
            "x != 1": "pF-",
            "x == 'no'": "pF-",
            "x == 'true'": "Fp-",
            "x > 0": "Fp-",
            "x not in (0, 1)": "pp-",
            "x == ''": "ppF",
        },
    ),
    "places": (
        "text",
        ["Zürich", " ZÜRICH\t", "zu\u0308rich\xa0", "Zurich", "New\xa0York", "new   york\r\n", "NA", " ", None],
        {
            "x == 'Zürich'": "FFFppp---",
            "x not in ('zurich', 'New York')": "FFFppp---",
            "x in ('new york', 'NA')": "ppppFFF--",
            "x == ''": "ppppppFFF",
            "x != '' and x != 'zürich'": "pppFFFppp",
        },
    ),
    "codes": (
        "text",
        ["0", "0.0000000000", "00", "No", "10", "unknown", "#N/A"],
        {"x != '' and x == '0'": "FFpFppp", "x in ('', '00', '10')": "ppFpFpF"},
    ),
    "numbers in text": (
        "text",
        ["0", "0.0000000000", "1e1", "No", "unknown", "12 kg", ""],
        {"x == 0": "FFpFp--", "x != 10": "FFpFF--", "x > 9": "ppF----"},
    ),
    "days": (
        "date",
        [date(2026, 1, 5), date(2026, 1, 6), date(2026, 2, 1), None],
        {"x < '2026-01-06'": "Fpp-", "x in ('2026-01-05', '2026-02-01')": "FpF-", "x == ''": "pppF"},
    ),
    "moments": (
        "date",
        [datetime(2026, 1, 5, 23, 59), datetime(2026, 1, 6), datetime(2026, 1, 6, 12), None],
        {"x == '2026-01-06'": "pFF-", "x > '2026-01-05'": "pFF-"},
    ),
    "days in text": ("text", ["2026/01/05", "20260106", "2026-01-06 12:00", "soon"], {"x >= '2026-01-06'": "pFF-"}),
}


def knocking_out(*conditions, kinds=None):
    """Flags a case that meets a condition, or whose `s` is at least 0.5."""
    policy = threshold()
    knock_outs = KnockOuts.of(KnockOut(1, condition) for condition in conditions)
    return replace(policy, decider=policy.decider.with_knock_outs(knock_outs), column_kinds=kinds or {})


def by_segment(labels, kinds=None):
    """Flags a case of these segments of `x` from a score of 0.05, and any other from 0.5."""
    cuts = ByLabel("x", tuple(labels), (0.05,) * len(labels), 0.5)
    return replace(threshold(), decider=Decider(SegmentBands(Score("s"), (cuts,), (0, 1))), column_kinds=kinds or {})


SEGMENTS = {
    "counts": (["0", "10"], "FpFpp"),
    "rates": (["0.7", "1.5"], "pFFp"),
    "flags": (["true"], "Fpp"),
    "places": (["Zürich", "NA"], "FFFpppFpp"),
    "codes": (["0", "unknown"], "FFpFpFp"),
    "days": (["2026-01-06"], "pFpp"),
}


def trials(name):
    """The cases, and by a few words for it each policy with its actions."""
    kind, values, conditions = VALUES[name]
    policies = {text: (knocking_out(text, kinds={"x": kind}), marks) for text, marks in conditions.items()}
    if name in SEGMENTS:
        policies["segments"] = by_segment(SEGMENTS[name][0], {"x": kind}), SEGMENTS[name][1]
    cases = pl.DataFrame({"x": values, "s": 0.1})
    return cases, {text: (policy, [ACTIONS[x] for x in marks]) for text, (policy, marks) in policies.items()}
