"""This module words the alarms on a saved policy, for `monitor` and `evaluate` alike."""

from dataclasses import dataclass
from functools import cached_property

from stakes.core.constraints import Budget, Constraint, Target
from stakes.core.numbers import figure, fixed, percent, percent_beside
from stakes.core.policy import PolicySpec
from stakes.core.results.alarms import Alarm
from stakes.core.words import series
from stakes.render.layout.document import Voice
from stakes.render.wording.naming import cases_of


@dataclass(frozen=True)
class AlarmWords:
    """These are the words for one policy's alarms. `is_overruled` if some real decisions were not the policy's."""

    policy: PolicySpec
    is_overruled: bool = False

    @cached_property
    def voice(self) -> Voice:
        """The wording and signs for money."""
        return Voice(self.policy.costs)

    @property
    def positives(self) -> str:
        """What the cases of the positive outcome are called, such as "fraud cases"."""
        policy = self.policy
        label = policy.costs.outcomes[policy.positive or 0]
        return cases_of(label, label)

    @property
    def predictor(self) -> str:
        """What the predictions go by."""
        return "the scores" if self.policy.rule_scores else "the earlier cases"

    @property
    def subject(self) -> str:
        """What the real cost is that of: "it", or the real decisions if some were not the rule's."""
        return "the real decisions" if self.is_overruled else "it"

    def each(self, cost: float) -> str:
        """Return a cost per case as a phrase such as "cost 4.2 EUR a case"."""
        policy, voice = self.policy, self.voice
        apart = {"pay": policy.constraints.team, "the fixed cost": any(policy.costs.fixed_costs.values())}
        before = f" before {series(names)}" if (names := [name for name, paid in apart.items() if paid]) else ""
        return f"{voice.either('cost', 'earned')} {voice.with_unit(voice.value(cost))} a case{before}"

    def _constraint(self, name: str | None) -> Constraint:
        """Return the policy's constraint of this name."""
        return next(each for each in self.policy.constraints if each.name == name)

    def sentence(self, alarm: Alarm, when: str) -> str:
        """Return a sentence that gives an alarm's figures. It opens with `when`, such as "In 2026-03"."""
        voice, against = self.voice, alarm.against or 0
        match alarm.kind:
            case "scores":
                return (
                    f"{when} the scores were spread differently from those that made the rule: their stability index "
                    f"(PSI) was {fixed(alarm.value, 2)}, where 0.1 or more matters."
                )
            case "ranking":
                return (
                    f"{when} the scores told the outcomes apart less well: their AUC was {fixed(alarm.value, 2)}, down "
                    f"from {fixed(against, 2)}, where 0.5 is chance."
                )
            case "share":
                return (
                    f'{when} the rule gave "{alarm.subject}" to {percent(alarm.value)} of the cases, against '
                    f"{percent(against)} when it was made."
                )
            case "expected-cost":
                return (
                    f"{when} the predicted {voice.noun} was {voice.with_unit(voice.value(alarm.value))} a case, "
                    f"against {voice.value(against)} when the rule was made."
                )
            case "positives":
                whose = f'the cases that got "{alarm.subject}" had' if alarm.subject else "there were"
                return (
                    f"{when} {whose} {rounded_count(alarm.value)} {self.positives}, where {self.predictor} predicted "
                    f"{rounded_count(against)}."
                )
            case "decisions":
                return (
                    f"{when} the real decisions had a predicted {voice.noun} of "
                    f"{voice.with_unit(voice.value(alarm.value))} a case, against {voice.value(against)} for the "
                    "rule's own."
                )
            case "target":
                target = self._constraint(alarm.subject)
                assert isinstance(target, Target)
                return (
                    f"{when} it had {target.rate_in_words(percent_beside(alarm.value, target.bound))}, where "
                    f"{target.wanted} is required. It had {percent(against)} when it was made."
                )
            case "limit":
                return (
                    f"{when} {self.subject} used {percent(alarm.value)} of the "
                    f"{limit_name(self._constraint(alarm.subject))}."
                )
        who = "the rule alone would have" if alarm.subject else self.subject
        miss = f"{when} {who} {self.each(alarm.value)}, against {voice.value(against)} promised."
        return " ".join(filter(None, [miss, self.cause(alarm)]))

    def cause(self, alarm: Alarm) -> str:
        """Return a sentence on why the cost set off this alarm, or "" if no cause is known."""
        return {
            "outcomes": f"The outcomes were worse than {self.predictor} predicted.",
            "losses": f"The {self.positives} lost more each than they used to, for cases of their size.",
        }.get(alarm.kind, "")


def limit_name(limit: Constraint) -> str:
    """Return what a sentence calls a limit, such as 'capacity for "review"' or "budget"."""
    return "budget" if isinstance(limit, Budget) else f'capacity for "{limit.subject}"'


def rounded_count(count: float | None) -> str:
    """Return a count that may be an estimate, as a whole number from ten up and to one decimal below."""
    return figure(round(count or 0, 0 if (count or 0) >= 10 else 1))


def stops_buying(column: str | None) -> str:
    """Return a space and a sentence that a new rule would hardly buy this priced score, or "" for None."""
    return (
        f" The new rule would all but stop buying {column}, so check what has become of that score." if column else ""
    )
