"""This module lays out the rule on two scores: whom to buy the second for, and one score against the other."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from stakes.core.labels import get_decision
from stakes.core.named_bands import NamedBands, bands_of
from stakes.core.numbers import figure, percent, plain, readable
from stakes.core.results import Cuts, Findings
from stakes.core.results.second_score import GridCell, SecondScoreResult
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.words import series
from stakes.render.answer.second_score import purchase_sentences
from stakes.render.answer.words import Words
from stakes.render.layout.document import Block, Section, TextTable

# Below this share of a cell's cases, its commonest action is shown with that share.
_NEARLY_ALL = 0.995


def second_score_sections(findings: Findings) -> Iterator[Section]:
    """Yield the sections for `--show second-score`."""
    if (result := findings.second_score) is None:
        return
    words = Words(findings)
    if result.price is not None:
        blocks: list[Block] = [" ".join(purchase_sentences(words, result, is_chosen=False))]
        if any(get_decision(result.second) in cuts.actions for cuts in result.cuts):
            blocks += _whom_to_buy_for(result, bands_of(result.first, findings.bands))
        yield Section(f"When to buy {result.second}", blocks)
    yield Section(f"{result.first} against {result.second}", _grid(words, result))


def _whom_to_buy_for(result: SecondScoreResult, named: NamedBands | None) -> list[Block]:
    """Return the band of the first score for which the second is bought, as a sentence or as a table by amount."""
    bands = [_bought_band(result, cuts, named) for cuts in result.cuts]
    held = [f"{name} is {figure(value)}" for name, value in result.held.items()]
    notes = [f"That is for cases where {series(held)}."] if held else []
    if len(bands) == 1:
        return [f"It is bought where {result.first} is {bands[0]}.", *notes]
    rows = [[figure(cuts.amount), band] for cuts, band in zip(result.cuts, bands, strict=True)]
    return [TextTable([str(result.amount), f"Bought where {result.first} is"], rows), *notes]


def _bought_band(result: SecondScoreResult, cuts: Cuts, named: NamedBands | None) -> str:
    """Return the ranges of the first score for which the second is bought, such as "0.1 to 0.4", or "never"."""
    ends, bands = (None, *cuts.starts, None), []
    for at in (at for at, action in enumerate(cuts.actions) if action == get_decision(result.second)):
        low, high = ends[at : at + 2][:: -1 if result.first_is_turned else 1]
        if named:
            bands.append(named.named(*ends[at : at + 2], lower_is_positive=result.first_is_turned))
        elif low is None or high is None:
            bands.append(
                "anything" if low is high else f"under {_score(high)}" if low is None else f"over {_score(low)}"
            )
        else:
            bands.append(f"{_score(low)} to {_score(high)}")
    return " or ".join(bands) or "never"


def _score(value: float | None) -> str:
    """Return a score as text, with all its digits."""
    return readable(plain(value or 0))


def _band_names(borders: Sequence[float], named: NamedBands | None) -> list[str]:
    """Return the name of each band between these rising borders, from "under 0.1" to "0.6 or more"."""
    if not borders:
        return ["any"]
    if named:
        return [named.named(*ends, lower_is_positive=False) for ends in pairwise([None, *borders, None])]
    texts = list(map(_score, borders))
    between = (f"{low} to under {high}" for low, high in pairwise(texts))
    return [f"under {texts[0]}", *between, f"{texts[-1]} or more"]


def _grid(words: Words, result: SecondScoreResult) -> list[Block]:
    """Return the table of the first score's bands against the second's, and the note on how to read it."""
    cells = {(cell.first, cell.second): cell for cell in result.grid}
    of_first, of_second = (bands_of(column, words.findings.bands) for column in (result.first, result.second))
    headings: dict[int | None, str] = {
        **dict(enumerate(_band_names(result.second_borders, of_second))),
        None: "missing",
    }
    columns = [band for band in headings if any(cell.second == band for cell in result.grid)]
    measures: dict[str, Callable[[GridCell], str]] = {
        "action": _action,
        "cases": lambda cell: figure(round(cell.cases)),
        words.positive: lambda cell: percent(cell.positive_rate),
    }
    if result.price is not None:
        measures["bought"] = lambda cell: percent(cell.bought)
    rows = []
    for row, name in enumerate(_band_names(result.first_borders, of_first)):
        own = [cells.get((row, band)) for band in columns]
        for line, (measure, text) in enumerate(measures.items() if any(own) else ()):
            rows.append(["" if line else name, measure, *(text(cell) if cell else "-" for cell in own)])
    note = (
        f"Rows are bands of {result.first}, and columns are bands of {result.second}. A cell has the final rule's "
        f"action, the judged cases, and the share of them that are {words.positive}. Where its cases get different "
        f"actions, it has the commonest, with its share. A cell with fewer than {HIDDEN_AMONG} cases is left out."
    )
    if words.findings.knock_outs:
        note += " This is of just the cases that no knock-out decides."
    if any(each.in_batch for each in words.findings.constraints):
        note += " The actions are those before any limit."
    return [TextTable([result.first, "", *(headings[band] for band in columns)], rows, 2), note]


def _action(cell: GridCell) -> str:
    """Return a cell's commonest action, with its share unless nearly every case gets it."""
    action = max(cell.action_shares, key=cell.action_shares.__getitem__)
    return action if cell.action_shares[action] >= _NEARLY_ALL else f"{action} {cell.action_shares[action]:.0%}"
