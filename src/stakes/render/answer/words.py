"""This module words figures, actions and outcomes for the answer, in the user's own terms."""

from dataclasses import dataclass
from functools import cached_property

from stakes.core.numbers import Number, amount, denoised, figure, fixed, percent
from stakes.core.results import Findings, PolicyResult
from stakes.core.results.names import verb
from stakes.render.layout.document import Voice
from stakes.render.wording.naming import cases_of, in_a_sentence, is_bare
from stakes.render.wording.scale import Scale, scale_of

# Money from this size up is shown without cents.
CENTS_BELOW = 1000


def rounded(money: Number | None) -> str:
    """Return money as text, without cents from 1,000 up."""
    return amount(money) if money is None or abs(float(money)) < CENTS_BELOW else fixed(money, 0)


def share(rate: Number | None) -> str:
    """Return a rate as a whole percentage, or with decimals if it is under 10% or over 99%."""
    if rate is None or 0 < rate < 0.0995 or 0.99 < rate < 1:
        return percent(rate)
    return fixed(rate * 100, 0) + "%"


def count(cases: Number) -> str:
    """Return a number of cases, which may be an average, as short text.

    Floating-point noise is removed first, so that 2.85 rounds alike in every line.
    """
    return figure(float(denoised(float(cases))), 2)


@dataclass(frozen=True)
class Words:
    """The findings behind the answer, with shortcuts for wording its policies, actions and money.

    The `findings` must have a recommended policy, and be `in_plain_words`.
    """

    findings: Findings

    @cached_property
    def voice(self) -> Voice:
        """The helper that words money as costs or as profits, whichever the user stated."""
        return Voice(self.findings.costs)

    @cached_property
    def scale(self) -> Scale:
        """The basis on which the answer states money, such as per day, per case, or for a stated number of cases."""
        return scale_of(self.findings)

    @cached_property
    def chosen(self) -> PolicyResult:
        """The policy that the answer describes: the user's own choice, or else the recommended one."""
        return self.findings[self.findings.described or ""]

    @cached_property
    def overruled(self) -> PolicyResult | None:
        """The recommended policy if the user chose another, and otherwise None."""
        recommended = self.findings[self.findings.recommended or ""]
        return None if recommended is self.chosen else recommended

    @cached_property
    def has_no_choice(self) -> bool:
        """Whether the limits leave room for at most one action and a baseline is chosen, so that no rule can decide
        anything.
        """
        how = self.findings.instructions
        is_closed = how is not None and len(self.findings.costs.actions) - len(set(how.closed)) < 2
        return is_closed and self.chosen.is_baseline

    @cached_property
    def reference(self) -> PolicyResult | None:
        """The policy that savings are measured against, such as today's, or None."""
        return self.findings[self.findings.reference] if self.findings.reference else None

    def money(self, size: Number) -> str:
        """Return an amount with its unit, such as "1,200 EUR"."""
        return self.voice.with_unit(rounded(size))

    def scaled(self, size: Number) -> str:
        """Return an amount that is already on the answer's scale, with its unit and scale: "1,200 EUR a day"."""
        return f"{self.money(size)} {self.scale.words}"

    def as_interval_end(self, size: Number) -> str:
        """Return the end of an interval with its unit and scale, such as "1,230 EUR a day". It has three digits."""
        return f"{self.voice.with_unit(figure(size, 3))} {self.scale.words}"

    def roughly(self, size: Number) -> str:
        """Return an amount on the answer's scale with its unit and scale, without cents from 100 up."""
        return self.scaled(round(size) if size >= 100 else size)

    def verb(self, action: str, of: str = "") -> str:
        """Return an action as something to do, with `of` as its object, such as "review every case"."""
        return verb(self.findings.costs, action, of)

    def called(self, policy: PolicyResult | str) -> str:
        """Return a policy's name for use in a sentence, in quotes if it is a baseline's or has a comma."""
        policy = self.findings[policy] if isinstance(policy, str) else policy
        return in_a_sentence(policy.name, is_baseline=policy.is_baseline)

    @cached_property
    def outcome(self) -> str | None:
        """The label of the positive outcome, such as "fraud", or None if it means nothing by itself."""
        label = self.findings.positive
        return None if label is None or is_bare(label) or self.findings.costs.has_placeholder_outcomes else label

    @property
    def positive(self) -> str:
        """The word that can follow "30% of them": the positive outcome's label, or else "positive"."""
        return self.outcome or "positive"

    @property
    def positives(self) -> str:
        """The words for the cases with the positive outcome, such as "fraud cases"."""
        return self.cases_of(str(self.findings.positive))

    def cases_of(self, outcome: str) -> str:
        """Return the words for the cases with an outcome, such as "fraud cases" or "negative cases"."""
        return cases_of(outcome, self.findings.positive)
