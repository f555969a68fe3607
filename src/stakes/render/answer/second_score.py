"""This module words what a priced score costs, whom it is bought for, and what that saves."""

from collections.abc import Iterator

from stakes.core.labels import get_decision
from stakes.core.numbers import amount, figure, percent
from stakes.core.results import Findings, Instructions, PolicyResult, Saving
from stakes.core.results.second_score import SecondScoreResult
from stakes.core.words import series
from stakes.render.answer.bands import score_noun
from stakes.render.answer.words import Words
from stakes.render.layout.document import span


def policy_named(findings: Findings, name: str) -> PolicyResult:
    """Return the policy that programs know by this name, whether or not the findings are in plain words."""
    return next(policy for policy in findings.policies if policy.is_called(name))


def after_purchase(words: Words, how: Instructions) -> Iterator[str]:
    """Yield the sentence on what to do once a second score has been bought, if the rule ever buys it."""
    if how.first_step is not None and any(get_decision(str(how.second)) in cuts.actions for cuts in how.cuts):
        best = words.voice.either("cost least", "earn most")
        kept = series(dict.fromkeys(each.name for each in words.findings.constraints) or ["constraints"])
        adjusted = f", after an adjustment for the {kept}" if how.is_priced else ""
        yield (
            f"Once a case has its {score_noun(how.second)}, take the action that is expected to {best} by both "
            f"scores{adjusted}. stakes apply works that out."
        )


def prices_clause(words: Words, policy: PolicyResult) -> str:
    """Return a sentence such as ". That includes 1.5 a case for bureau", or "" if the policy buys no score."""
    paid = [
        f"{amount(x.cost / (policy.cases or 1))} a case for {x.score}" for x in policy.charges if x.score and x.cost
    ]
    return f". That {words.voice.either('includes', 'is after')} {series(paid)}" if paid else ""


def purchase_fact(words: Words) -> tuple[str, str] | None:
    """Return the label and text of the answer's line on buying a second score, or None if it has no price."""
    result = words.findings.second_score
    if result is None or result.price is None:
        return None
    is_chosen = words.chosen.is_called(result.policy)
    return "Buys" if is_chosen else "Together", " ".join(purchase_sentences(words, result, is_chosen=is_chosen))


def purchase_sentences(words: Words, result: SecondScoreResult, *, is_chosen: bool) -> Iterator[str]:
    """Yield sentences on how many cases get a priced second score, what that saves, and up to what price."""
    price, policy = words.voice.with_unit(figure(result.price, 6)), policy_named(words.findings, result.policy)
    if result.break_even_price is None:
        yield f"At {price}, {result.second} is not worth buying for any of these cases, once {result.first} is known."
        return
    purchases = f"{result.second} for {percent(result.share_bought)} of the cases, at {price} each."
    yield purchases if is_chosen else f"A rule that starts from {result.first} would buy {purchases}"
    rivals = {"never buying it": result.against_never, "always buying it": result.against_always}
    yield from (_against(words, policy, saving, name, is_chosen=is_chosen) for name, saving in rivals.items() if saving)
    if result.break_even_price > 0:
        limit = words.voice.with_unit(figure(result.break_even_price, 3))
        if result.break_even_price > (result.price or 0):
            yield f"Buying it for these cases stops paying at a price of {limit}."
        else:
            yield f"Buying it for these cases would pay only at a price under {limit}."


def _against(words: Words, policy: PolicyResult, saving: Saving, rival: str, *, is_chosen: bool) -> str:
    """Return a sentence such as "Against never buying it, that saves 40 EUR a day (likely 30 to 50)."."""
    size, ends = words.scale.saving(saving) or 0, words.scale.saving_interval(policy, saving)
    if not size:
        return f"That is no better than {rival}."
    verb = words.voice.save if size > 0 else "lose"
    text = f"Against {rival}, that {f'{verb}s' if is_chosen else f'would {verb}'} {words.roughly(max(size, -size))}"
    if ends is None:
        return f"{text}."
    if ends[0] <= 0 <= ends[1]:
        return f"{text}, which could be luck."
    return f"{text} (likely {span(*ends) if size > 0 else span(-ends[1], -ends[0])})."
