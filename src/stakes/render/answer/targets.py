"""The floors and targets: how the choice stands against them, how surely, and what they cost."""

from stakes.core.numbers import figure, percent
from stakes.core.results import Floors, TargetResult
from stakes.core.targets import POSITIVE_RATE, SHARE
from stakes.render.answer.words import Words, share
from stakes.render.answer.worth import lead_over
from stakes.render.policies import has_targets


def targets_label(words: Words) -> str:
    return "Targets" if has_targets(words.findings) else "Minimum"


def targets(words: Words) -> str | None:
    floors = words.findings.floors
    if floors is None:
        return None
    sentences = ["; ".join(_standing(words, each) for each in floors.targets)]
    if words.chosen.missed_floors and floors.enforced:
        sentences.append("The gap is small enough to be chance")
    return ". ".join(filter(None, [*sentences, _chance(floors), _price(words, floors)]))


def _standing(words: Words, result: TargetResult) -> str:
    rate, action, bound = percent(result.reached), str(result.action), _bound(result)
    if result.measure == SHARE:
        has = words.verb(action, f"{rate} of the cases")
    elif result.measure == POSITIVE_RATE:
        has = (
            f'no case gets "{action}"'
            if result.reached is None
            else f'{rate} of those that get "{action}" are {words.positives}'
        )
    else:
        meaning = {
            "sensitivity": f"of the {words.positives} caught",
            "specificity": "of the other cases left alone",
            "precision": f"of the cases acted on are {words.positives}",
        }[result.measure]
        has = "no case acted on" if result.reached is None else f"{rate} {meaning}"
    stands = "against" if result.kept else "above" if result.target.is_most else "below"
    return f"{has}, {stands} the {bound}" + f" ({result.measure})" * result.target.is_floor


def _bound(result: TargetResult) -> str:
    return f"{figure(result.target.bound * 100, 6)}% {'allowed' if result.target.is_most else 'required'}"


def _chance(floors: Floors) -> str | None:
    if floors.chance is None:
        return None
    chance = "over 99%" if floors.chance > 0.99 else "under 1%" if floors.chance < 0.01 else f"{floors.chance:.0%}"
    text = f"The chance that this holds on new cases in the long run is {chance}"
    if floors.assure is None or floors.chance >= floors.assure:
        return text
    text += f", short of the {share(floors.assure)} asked for"
    return text + f"; that would take about {figure(floors.cases_needed)} cases" * bool(floors.cases_needed)


def _price(words: Words, floors: Floors) -> str | None:
    """Against the rule that the model would have been given without them."""
    chosen = words.chosen
    free = next((x for x in words.findings.policies if x.model == chosen.model and x.rule == "calibrated"), None)
    if chosen.rule != "constrained" or free is None or (price := -lead_over(words, free)) <= 0:
        return None
    kind = "target" if has_targets(words.findings) else "minimum"
    if len(floors.targets) == 1:
        return f"Having this {kind} costs {words.scaled(price)}"
    each = [
        f"only the {_bound(x)} would {words.voice.save} "
        + (words.money(x.cost * words.scale.stretch(chosen)) if x.cost > 0 else "nothing")
        for x in floors.targets
        if x.cost is not None
    ]
    text = f"Having these {kind}s costs {words.scaled(price)}"
    return text + (f". Dropping {'; dropping '.join(each)}" if each else "")
