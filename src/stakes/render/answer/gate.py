"""This module words the answer's "Gate" line: whether a new model passed, and if not, why."""

from stakes.core.numbers import Number, figure
from stakes.core.results import GateResult
from stakes.core.words import series
from stakes.render.answer.words import Words
from stakes.render.answer.worth import faults, main_fault
from stakes.render.sections.policies import targets_noun

_DIGITS, _MOST_DIGITS = 3, 12


def gate_line(words: Words) -> str | None:
    """Return the text of the "Gate" line, or None if no gate was asked for."""
    if (gate := words.findings.gate) is None:
        return None
    sentences = [
        *_verdict(words, gate),
        "Both read the same scores, so this tests the rule and not the model." if gate.same_scores else None,
        "No rule is saved." if gate.withholds_save else None,
    ]
    return " ".join(filter(None, sentences))


def _verdict(words: Words, gate: GateResult) -> list[str | None]:
    """Return the sentences on the verdict. Figures that cannot be relied on are left out."""
    policy = words.findings[gate.policy]
    name = words.called(policy)
    if gate.verdict == "figures-in-doubt":
        return [f"Failed: {name} cannot be judged until the warning on the figures is cleared up."]
    if gate.verdict == "breaks-constraints":
        # A policy has no fault on these cases if all that it lacks is the chance that `assure` asks for.
        broken = series(faults(words.findings, policy) or [f"is not sure to meet the {targets_noun(words.findings)}"])
        return [f"Failed, whatever it {words.voice.either('costs', 'earns')}: {name} {broken}."]
    if gate.verdict == "flattered":
        return [f"Failed: the cases that judge {name} helped to set its rule, which flatters it. Judge it on others."]
    opening = {
        "passed": "Passed, with 95% confidence",
        "dearer": f"Failed, as it is surely {words.voice.either('dearer', 'less profitable')} than the margin allows",
        "too-few-cases": "Failed, as there are too few cases to tell if it keeps within the margin",
    }[gate.verdict]
    # A limit that is just over the margin must not be printed as equal to it.
    ends = (gate.low_per_case, gate.high_per_case)
    digits = next(
        (
            n
            for n in range(_DIGITS, _MOST_DIGITS)
            if figure(gate.allowed_per_case, n) not in (figure(x, n) for x in ends)
        ),
        _DIGITS,
    )
    fault, realtime = main_fault(words.findings, policy), words.findings.realtime
    overflows = gate.passed and realtime and any(each.groups_over for each in realtime.overflows)
    return [
        f"{opening}: {name} {_excess(words, gate, digits)}.",
        _margin(words, gate, digits),
        f"The rule {fault}." if fault and gate.passed else None,
        "That is if no late arrival is turned away." if overflows and realtime and realtime.turned_away_cost else None,
    ]


def _excess(words: Words, gate: GateResult, digits: int) -> str:
    """Return text such as "costs 0.2 EUR a case more than today's policy (likely 0.1 more to 0.3 more)"."""
    voice, today = words.voice, words.findings[gate.against]

    def side(excess: float) -> str:
        """Return the word for which way a cost or a profit differs from today's."""
        return voice.either("more", "less") if excess > 0 else voice.either("less", "more")

    ends = sorted((gate.low_per_case, gate.high_per_case), reverse=words.findings.costs.profit)
    low, high = (f"{figure(abs(x), digits)} {side(x)}" for x in ends)
    other = "today's policy" + (f", which {fault}" if (fault := main_fault(words.findings, today)) else "")
    if words.scale.lead(words.findings[gate.policy], today):
        gap = f"{_for_a_case(words, abs(gate.excess_per_case), digits)} {side(gate.excess_per_case)} than"
    else:
        gap = "the same as"
    where = ", on the cases with known outcomes" if words.findings.unobserved else ""
    return f"{voice.either('costs', 'earns')} {gap} {other}{where} (likely {low} to {high})"


def _margin(words: Words, gate: GateResult, digits: int) -> str:
    """Return the sentence that gives the margin in money for a case, with the share that it came from, if any."""
    allowed, noun = _for_a_case(words, gate.allowed_per_case, digits), words.voice.noun
    if not gate.is_share or not gate.margin:
        return f"The margin is {allowed}."
    stated = f"{figure(gate.margin * 100, _MOST_DIGITS)}%"
    if not gate.allowed:
        return f"A margin of {stated} allows nothing, since today's {noun} may be zero: state it as money for a case."
    return f"The margin is {allowed}, which is {stated} of today's {noun} at the cautious end of its likely range."


def _for_a_case(words: Words, money: Number, digits: int) -> str:
    """Return money with its unit, such as "0.2 EUR a case"."""
    return f"{words.voice.with_unit(figure(money, digits))} a case"
