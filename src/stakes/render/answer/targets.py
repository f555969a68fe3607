"""The floors and targets: how the choice stands against them, how surely, and what they cost."""

from stakes.core.numbers import Number, figure, percent
from stakes.core.results import Floors, TargetResult
from stakes.core.targets import POSITIVE_RATE, SHARE
from stakes.core.words import series
from stakes.render.answer.words import Words, share
from stakes.render.policies import has_targets

# A rule that sits right on its target holds about half the time.
_UNLIKELY = 0.4


def targets_label(words: Words) -> str:
    return "Targets" if has_targets(words.findings) else "Minimum"


def targets(words: Words) -> str | None:
    floors = words.findings.floors
    if floors is None:
        return None
    sentences = ["; ".join(_standing(words, each) for each in floors.targets)]
    if words.chosen.missed_floors and floors.enforced:
        sentences.append("The gap is small enough to be chance")
    return ". ".join(filter(None, [*sentences, _chance(floors), _price(words, floors), _score_alone(words)]))


def _standing(words: Words, result: TargetResult) -> str:
    rate, action, bound = percent(result.reached), str(result.action), _bound(result)
    if result.reached is not None and not result.kept and rate == percent(result.target.bound):
        rate = figure(result.reached * 100, 5) + "%"
    if result.measure == SHARE:
        has = words.verb(action, f"{rate} of {'all cases, seen or not' if words.findings.unobserved else 'the cases'}")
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
    holds = "this holds" if len(floors.targets) == 1 else "both hold" if len(floors.targets) == 2 else "all hold"
    text = f"The chance that {holds} on new cases in the long run is {chance}"
    if floors.assure is None and floors.chance < _UNLIKELY:
        return f"{text}; --assure leaves a margin"
    if floors.assure is None or floors.chance >= floors.assure:
        return text
    text += f", short of the {share(floors.assure)} asked for"
    if floors.cases_needed:
        text += f". To leave that margin, the rule would have to be set on about {figure(floors.cases_needed)} cases"
    return text


def _price(words: Words, floors: Floors) -> str | None:
    def saving(cost: Number) -> str:
        return words.scaled(cost * words.scale.stretch(words.chosen)) if cost > 0 else "nothing on these cases"

    savings = {_name(words, each): saving(each.cost) for each in floors.targets if each.cost is not None}
    if not savings:
        return None
    if len(floors.targets) == 1:
        return f"Having this {'target' if has_targets(words.findings) else 'minimum'} costs {savings.popitem()[1]}"
    return "Dropping " + "; dropping ".join(f"only {name} would {words.voice.save} {x}" for name, x in savings.items())


def _name(words: Words, result: TargetResult) -> str:
    nouns = {SHARE: f'share of "{result.action}"', POSITIVE_RATE: f"rate of {words.outcome or 'positives'}"}
    return f"the {figure(result.target.bound * 100, 6)}% {nouns.get(result.measure, result.measure)}"


def _score_alone(words: Words) -> str | None:
    amounts, how = words.findings.costs.columns, words.findings.instructions
    if words.chosen.rule == "constrained" and amounts and how and not how.amounts:
        return f"The rule goes by the score alone, without {series(amounts, 'or')}"
    return None
