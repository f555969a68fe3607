"""Reads the printed rule as a manager would, from the words and the table alone."""

import re
from dataclasses import dataclass
from math import inf

import numpy as np

NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
VERB = r"(?:get )?\w+"


@dataclass
class Table:
    """`bands` has, by segment and amount, each action's test of a score. None stands for any segment or amount."""

    score: str
    bands: dict
    amount: str = "amount"

    def decide(self, cases):
        """Each case's action, or "" where it is between two amounts that give it different ones."""
        scores, amounts = cases[self.score].to_numpy(), cases[self.amount].to_numpy()
        decisions = np.full(len(cases), "", object)
        for segment, by_amount in self.bands.items():
            named = [each for each in self.bands if each]
            own = (cases["region"] == segment if segment else ~cases["region"].is_in(named)).to_numpy()
            actions = np.array([_actions(tests, scores) for tests in by_amount.values()])
            if None in by_amount:
                decisions[own] = actions[0][own]
                continue
            listed, rows = np.array(list(by_amount)), np.arange(len(cases))
            below = actions[(np.searchsorted(listed, amounts, "right") - 1).clip(0), rows]
            above = actions[np.searchsorted(listed, amounts).clip(max=len(listed) - 1), rows]
            is_clear = own & (below == above) & (listed[0] <= amounts) & (amounts <= listed[-1])
            decisions[is_clear] = below[is_clear]
        return decisions

    def is_on_an_edge(self, cases):
        """A cut is printed to three digits, so a score this near one may fall on either side."""
        scores = cases[self.score].to_numpy()
        tests = (test for by_amount in self.bands.values() for each in by_amount.values() for test in each.values())
        ends = {end for test in tests for band in test for end in band[:2] if abs(end) < inf}
        return np.any([(abs(scores - end) > 0) & (abs(scores - end) < min(0.001, 0.01 * end)) for end in ends], axis=0)


def _actions(tests, scores):
    actions = np.full(len(scores), "", object)
    for action, bands in tests.items():
        for low, high, is_downward in bands:
            inside = (low < scores) & (scores <= high) if is_downward else (low <= scores) & (scores < high)
            assert (actions[inside] == "").all(), "two bands overlap"
            actions[inside] = action
    assert (actions != "").all(), "the bands leave a gap"
    return actions


def _bands(text):
    """Each as its low end, its high end, and whether it includes the high one and not the low."""
    forms = {
        "never": lambda: None,
        "any score": lambda: (-inf, inf, False),
        "under N": lambda x: (-inf, x, False),
        "N or more": lambda x: (x, inf, False),
        "N to under N": lambda x, y: (x, y, False),
        "over N": lambda x: (x, inf, True),
        "N or less": lambda x: (-inf, x, True),
        "over N up to N": lambda x, y: (x, y, True),
    }
    pieces = re.split(r" or (?!more|less)", text)
    found = (forms[re.sub(NUMBER, "N", piece)](*map(float, re.findall(NUMBER, piece))) for piece in pieces)
    return list(filter(None, found))


def _two(strong, mild, cut, is_downward):
    if cut in ("never", "any"):
        return {strong if cut == "any" else mild: _bands("any score")}
    sides = (f"{cut} or less", f"over {cut}") if is_downward else (f"{cut} or more", f"under {cut}")
    return {strong: _bands(sides[0]), mild: _bands(sides[1])}


def _first_table(text):
    lines = re.search(r"(?:^\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in (lines[0], *lines[2:])]


def _segment(label):
    return None if label == "any other" else label


def read_rule(memo):
    """From the memo in Markdown. None if the rule reads no score."""
    text = memo.partition("## The answer")[2].partition("\n- **")[0].lower()
    text = text.replace(" about ", " ")
    amount_column = "hours" if re.search("the case's (region and )?hours", text) else "amount"
    whole = (
        memo.partition("### The rule")[2].lower().replace(" about ", " ")
        if "the whole table is below" in text
        else text
    )
    if said := re.search(rf"({VERB}) when (\w+) is at or (above|below) the cut for .*?; otherwise ({VERB})", text):
        (_, *amounts), *rows = _first_table(whole)
        strong, score, side, mild = said.groups()
        bands = {
            _segment(label) if len(rows) > 1 else None: {
                float(amount.replace(",", "")): _two(strong, mild, cut, side == "below")
                for amount, cut in zip(amounts, cuts, strict=True)
            }
            for label, *cuts in rows
        }
        return Table(score, bands, amount_column)
    if said := re.search(r"take the action whose band holds its (\w+) score", text):
        headers, *rows = _first_table(whole)
        bands = {}
        for cells in (dict(zip(headers, row, strict=True)) for row in rows):
            segment, amount = _segment(cells.pop("region", None)), cells.pop(amount_column, None)
            tests = {action: _bands(cell) for action, cell in cells.items()}
            bands.setdefault(segment, {})[amount and float(amount.replace(",", ""))] = tests
        return Table(said[1], bands, amount_column)
    if said := re.search(rf"({VERB}) when (risk|points|rival) is ({NUMBER}) or (more|less); otherwise ({VERB})", text):
        moved = re.search(rf"the limit moves the cut to ({NUMBER})", text)
        return Table(said[2], {None: {None: _two(said[1], said[5], moved[1] if moved else said[3], said[4] == "less")}})
    if said := re.findall(rf"({VERB}) when (risk|points|rival|it) is (.*?)(?:, |\.\s)", text):
        tests = {}
        for action, _, band in said:
            tests.setdefault(action, []).extend(_bands(band))
        return Table(said[0][1], {None: {None: tests}})
    if said := re.search(rf"({VERB}) (?:for )?every case, whatever its (\w+) score", text):
        return Table(said[2], {None: {None: {said[1]: _bands("any score")}}})
    return None
