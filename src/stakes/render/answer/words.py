"""The user's own actions, outcomes and unit, as the answer speaks them."""

from dataclasses import dataclass
from functools import cached_property

from stakes.core.numbers import Number, amount, denoised, figure, fixed, percent
from stakes.core.results import Findings, PolicyResult
from stakes.core.results.names import verb
from stakes.render.layout.document import Voice
from stakes.render.wording.naming import cases_of, is_bare
from stakes.render.wording.scale import Scale, scale_of

CENTS_BELOW = 1000


def rounded(money: Number | None) -> str:
    return amount(money) if money is None or abs(float(money)) < CENTS_BELOW else fixed(money, 0)


def share(rate: Number | None) -> str:
    """Whole percents, but for those near an end."""
    if rate is None or 0 < rate < 0.0995 or 0.99 < rate < 1:
        return percent(rate)
    return fixed(rate * 100, 0) + "%"


def count(cases: Number) -> str:
    """A number of cases as text. It is denoised first, so that 2.85 rounds the same way in every line."""
    return figure(float(denoised(float(cases))), 2)


def capital(text: str) -> str:
    """For a sentence that starts with our word or an action. A name such as eMail is left as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


@dataclass(frozen=True)
class Words:
    """`findings` have a recommended policy, and are `in_plain_words`."""

    findings: Findings

    @cached_property
    def voice(self) -> Voice:
        return Voice(self.findings.costs)

    @cached_property
    def scale(self) -> Scale:
        return scale_of(self.findings)

    @cached_property
    def chosen(self) -> PolicyResult:
        """The policy that the answer describes."""
        return self.findings[self.findings.described or ""]

    @cached_property
    def overruled(self) -> PolicyResult | None:
        """The recommended policy, if the user chose another."""
        recommended = self.findings[self.findings.recommended or ""]
        return None if recommended is self.chosen else recommended

    @cached_property
    def has_no_choice(self) -> bool:
        """Whether the limits leave just one action open, so that no rule can decide anything."""
        how = self.findings.instructions
        is_closed = how is not None and len(self.findings.costs.actions) - len(set(how.closed)) < 2
        return is_closed and self.chosen.is_baseline

    @cached_property
    def reference(self) -> PolicyResult | None:
        return self.findings[self.findings.reference] if self.findings.reference else None

    def money(self, size: Number) -> str:
        return self.voice.with_unit(rounded(size))

    def scaled(self, size: Number) -> str:
        """Money that is already on the answer's scale."""
        return f"{self.money(size)} {self.scale.words}"

    def as_limit(self, size: Number) -> str:
        """The same for the end of an interval, which is rounded harder."""
        return f"{self.voice.with_unit(figure(size, 3))} {self.scale.words}"

    def roughly(self, size: Number) -> str:
        """Money on the answer's scale, without the cents of a sum of 100 or more."""
        return self.scaled(round(size) if size >= 100 else size)

    def verb(self, action: str, of: str = "") -> str:
        return verb(self.findings.costs, action, of)

    def called(self, policy: PolicyResult | str) -> str:
        """Within a sentence."""
        policy = self.findings[policy] if isinstance(policy, str) else policy
        return f'"{policy.name}"' if policy.is_baseline or "," in policy.name else policy.name

    @cached_property
    def outcome(self) -> str | None:
        """The label of the positive outcome, if it means something by itself."""
        label = self.findings.positive
        return None if label is None or is_bare(label) or self.findings.costs.generic else label

    @property
    def positive(self) -> str:
        """What can follow "30% of them"."""
        return self.outcome or "positive"

    @property
    def positives(self) -> str:
        return self.cases_of(str(self.findings.positive))

    def cases_of(self, outcome: str) -> str:
        """What can follow "30% of the"."""
        return cases_of(outcome, self.findings.positive)
