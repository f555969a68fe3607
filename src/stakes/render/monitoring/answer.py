"""This module words the verdict of `monitor`, the alarms behind it, the advice, and the figures that support them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core.constraints import Limit, Target
from stakes.core.labels import period_or_column
from stakes.core.numbers import figure, fixed, percent, percent_beside
from stakes.core.results.alarms import COSTS, SHIFTS, Alarm
from stakes.core.results.monitoring import MonitorFindings
from stakes.core.words import capital, counted, series
from stakes.render.answer.caveats import is_warning
from stakes.render.answer.promise import CHECK_THE_MODEL
from stakes.render.layout.document import Fact, Facts, Voice, span
from stakes.render.wording.alarms import AlarmWords, limit_name, rounded_count, stops_buying

_AT_MOST_PAST_ALARMS = 3
_GO_ON_OVERRULING = "let people go on overruling it"
_NOTABLE_VOLUME = math.log(1.15)


def periods_in_words(first: str, last: str) -> str:
    """Return a run of periods as "in 2026-01", or "from 2026-01 to 2026-03"."""
    return f"in {first}" if first == last else f"from {first} to {last}"


@dataclass(frozen=True)
class MonitorAnswer:
    """This is the answer of `monitor` in words, for any format to lay out."""

    findings: MonitorFindings

    @cached_property
    def words(self) -> AlarmWords:
        """The words for the policy's alarms."""
        return AlarmWords(self.findings.policy, bool(self.findings.overall.differing_cases))

    @property
    def voice(self) -> Voice:
        """The wording and signs for money."""
        return self.words.voice

    @property
    def warnings(self) -> list[str]:
        """The caveats that could change the verdict."""
        return [caveat.message for caveat in self.findings.caveats if is_warning(caveat)]

    @property
    def notes(self) -> list[str]:
        """The latest alarms that have ended, and the lesser caveats."""
        findings = self.findings
        # It would confuse to say that one sign of a miss has ended, while another of the same miss stands.
        first = min((x.since for x in findings.alarms if x.kind not in SHIFTS), default=None)
        past = [x for x in findings.past_alarms if first is None or x.kind in SHIFTS or x.since < first]
        past = sorted(past, key=lambda alarm: alarm.until, reverse=True)[:_AT_MOST_PAST_ALARMS]
        lesser = [x.message for x in self.findings.caveats if not is_warning(x)]
        ended = "An earlier alarm has ended" if len(past) == 1 else "Earlier alarms have ended"
        ended += f", as the later {findings.every}s were not as far off."
        return [*([" ".join([ended, *self._sentences(past)])] if past else []), *lesser]

    @property
    def headline(self) -> str:
        """The verdict as a sentence without its full stop."""
        findings = self.findings
        if not findings.alarms:
            return {
                "holding": "The rule is holding",
                "holding-where-seen": "The rule is holding where outcomes are seen, but its whole cost is unknown",
                "too-early": f"It is too early to say whether the rule is {'still ' * findings.is_judged}holding",
            }[findings.verdict]
        if self._is_averted:
            return f"The rule would have missed its promise since {findings.since}, had people not overruled it"
        if findings.is_overridden and findings.alarms[0].kind in COSTS:
            return f"Overruling has made the rule miss its promise since {findings.since}"
        what = {
            "scores": "The scores have changed",
            "ranking": "The scores have told the outcomes apart less well",
            "share": "The rule's decisions have shifted",
            "expected-cost": f"The {self.voice.noun} that the scores predict has changed",
            "positives": "The outcomes have not been as the scores predicted",
            "decisions": "The rule has too often been overruled",
            "target": "The rule has missed a target",
            "limit": "The rule has gone over a limit",
        }.get(findings.alarms[0].kind, "The rule has missed its promise")
        return f"{what} since {findings.since}"

    @property
    def reasons(self) -> str:
        """The sentences that give the grounds for the verdict."""
        findings = self.findings
        sentences = list(self._sentences(findings.alarms))
        if not any(alarm.kind in COSTS and not alarm.subject for alarm in findings.alarms):
            sentences += self._of_outcomes()
        sentences += self._of_volume()
        rates = findings.overall.constraints
        missed = [
            x
            for x in findings.policy.constraints.targets
            if rates[x.name] is not None and not x.is_kept_at(rates[x.name])
        ]
        if missed and not findings.alarms:
            is_new = any(x.is_kept_at(findings.promise.targets[x.name]) for x in missed)
            why = "but not by enough for an alarm" if is_new else "as it already did when it was saved"
            sentences.append(f"It misses {'a target' if len(missed) == 1 else 'its targets'}, {why}.")
        return " ".join(sentences)

    def _sentences(self, alarms: Sequence[Alarm]) -> Iterator[str]:
        """Yield a sentence for each alarm, without repeating the periods of the one before."""
        for before, alarm in zip([None, *alarms], alarms, strict=False):
            is_same = before and (before.since, before.until) == (alarm.since, alarm.until)
            same = f"In the same {self.findings.every}{'' if alarm.since == alarm.until else 's'}"
            yield self.words.sentence(alarm, same if is_same else capital(periods_in_words(alarm.since, alarm.until)))

    def _of_outcomes(self) -> Iterator[str]:
        """Yield the sentences on what the outcomes show, where they have set off no alarm on the cost."""
        findings, overall, voice = self.findings, self.findings.overall, self.voice
        when, promised = capital(periods_in_words(overall.first, overall.last)), findings.promise.cost_per_case
        if not findings.is_judged:
            yield self._why_not_judged()
            if not findings.alarms and not self.warnings:
                yield f"The {'scores' if overall.psi is not None else 'decisions'} give no cause for alarm."
        elif overall.cost_per_case is not None:
            each = self.words.each(overall.cost_per_case)
            yield f"{when} {self.words.subject} {each}, against {voice.value(promised)} promised{self._gap_remark()}."
        else:
            others = [f'"{action}"' for action in findings.policy.costs.actions if action not in findings.seen]
            if overall.positives is not None and not any(alarm.kind == "positives" for alarm in findings.alarms):
                seen = series((f'"{action}"' for action in findings.seen), "or")
                yield f"{when}, the cases that got {seen} had {self._against_prediction()}."
            yield (
                f"What became of those that got {series(others, 'or')} is not known, so the {voice.noun} could be "
                + ("worse than it seems here." if findings.alarms else "worse than promised without any sign here.")
            )

    def _gap_remark(self) -> str:
        """Return the clause on why a cost above the promise is no alarm, or "" if the cost is not above it."""
        overall, promise, voice = self.findings.overall, self.findings.promise, self.voice
        cost, promised = overall.cost_per_case or 0, promise.cost_per_case
        if cost <= promised or voice.value(cost) == voice.value(promised):
            return ""
        if cost - promised <= math.hypot(cost - (overall.low or cost), (promise.high or promised) - promised):
            return ", which is within chance"
        return "" if self.findings.alarms else ", which is worse, but as yet not by enough for an alarm"

    @property
    def _has_volume_moved(self) -> bool:
        """Whether the batches that share a count of places, or a budget, are far larger or smaller than they were."""
        now, then = self.findings.overall.cases_per_batch, self.findings.promise.cases_per_batch
        is_counted = not all(limit.is_share for limit in self.findings.policy.constraints.limits)
        return bool(now and then and is_counted) and abs(math.log((now or 1) / (then or 1))) > _NOTABLE_VOLUME

    def _of_volume(self) -> Iterator[str]:
        """Yield a sentence on the size of a batch, if it has changed and there is an alarm that this may explain."""
        findings = self.findings
        if findings.alarms and self._has_volume_moved:
            now, then = (rounded_count(each.cases_per_batch) for each in (findings.overall, findings.promise))
            batch = period_or_column(findings.policy.constraints.per or "batch")
            yield f"There are now {now} cases for each {batch}, against {then} when its limits were set."

    def _why_not_judged(self) -> str:
        """Return a sentence on why no period was judged by its outcomes."""
        findings = self.findings
        if findings.matures is None:
            return "The cases have no outcomes."
        if any(x.is_mature and x.period >= findings.overall.first for x in findings.periods):
            return f"No mature {findings.every}{' since then' if findings.since else ''} can be judged by its outcomes."
        if findings.since:
            return f"No {findings.every} since then has all its outcomes yet."
        if any(period.is_mature for period in findings.periods):
            return f"No {findings.every} since the last alarm ended has all its outcomes yet."
        ended = f"ended {counted(findings.matures, 'day')} or more before" if findings.matures else "had ended by"
        return f"No {findings.every} {ended} {findings.as_of}, so none has all its outcomes."

    def _against_prediction(self) -> str:
        """Return a phrase such as "400 fraud cases, where the scores predicted 398"."""
        overall = self.findings.overall
        due = overall.expected_positives
        return f"{rounded_count(overall.positives)} {self.words.positives}" + (
            "" if due is None else f", where {self.words.predictor} predicted {rounded_count(due)}"
        )

    @property
    def advice(self) -> str:
        """The advice as a few sentences."""
        findings, sentences = self.findings, [self._main_advice()]
        if findings.advice in ("tune-again", "check-model"):
            kinds, check = {alarm.kind for alarm in findings.alarms}, self._what_to_check()
            if self._has_overruling:
                sentences.append("Look at the decisions that went against it, too.")
            elif self._is_averted:
                sentences.append(f"Also {_GO_ON_OVERRULING}.")
            if check and "expected-cost" in kinds and not kinds & {"scores", "share"}:
                sentences.append(
                    f"Also {check}, since the predicted {self.voice.noun} has moved and the scores have not."
                )
        return " ".join(sentences)

    @property
    def _is_averted(self) -> bool:
        """Whether the first alarm is of a miss that people's overruling has made up for."""
        return any(alarm.kind in COSTS and alarm.subject for alarm in self.findings.alarms[:1])

    @property
    def _has_overruling(self) -> bool:
        """Whether the decisions that went against the rule are a cause of the alarm."""
        return self.findings.is_overridden or any(alarm.kind == "decisions" for alarm in self.findings.alarms)

    def _main_advice(self) -> str:
        """Return the sentences for the findings' `advice`."""
        findings, voice, retuning = self.findings, self.voice, self.findings.retuning
        if findings.advice == "check-model":
            return CHECK_THE_MODEL
        if findings.advice == "tune-again":
            if retuning and retuning.established:
                opening = "Tune it again" if findings.alarms else "Even so, tune it again"
                return f"{opening}: that would {voice.save} {self._saving()}.{stops_buying(retuning.stops_buying)}"
            kept = self._missed_constraints
            if retuning:
                return f"Tune it again on these cases, so that it keeps {kept}."
            return f"Tune it again on recent cases that have their outcomes, to see whether any rule can keep {kept}."
        if not findings.alarms:
            return "Wait for outcomes before you change it." if findings.advice == "wait" else "Keep it."
        check = self._what_to_check()
        if self._has_overruling:
            kinds, rest = {alarm.kind for alarm in findings.alarms}, ""
            if check and kinds & {"losses", "expected-cost", "share"}:
                rest = f" {capital(check)}, too."
            elif findings.is_overridden and not kinds & SHIFTS and (kinds == {"decisions"} or not findings.seen):
                rest = " Had it been followed, there would be no alarm."
            return f"Keep it, and look at the decisions that went against it.{rest}"
        if findings.advice == "wait":
            return (
                f"Wait for outcomes before you change it. Meanwhile, {check}."
                if check
                else "Wait for outcomes before you change it."
            )
        if all(alarm.kind in SHIFTS for alarm in findings.alarms):
            return f"Keep it, and {check}." if check else "Keep it."
        why = ": no new rule is shown to do better" if retuning else ""
        worse = f"expect the {voice.either('higher cost', 'lower profit')}"
        expect = f"Keep it, and {_GO_ON_OVERRULING if self._is_averted else worse}{why}."
        return f"{expect} {capital(check)}." if check else expect

    @property
    def _missed_constraints(self) -> str:
        """The kinds of constraint that have an alarm, as "the target and the limit", or "" if none has."""
        kinds = dict.fromkeys(f"the {x.kind}" for x in self.findings.alarms if x.kind in ("target", "limit"))
        return series(kinds) if kinds else ""

    def _what_to_check(self) -> str | None:
        """Return a clause on what may have changed, where the scores have not. None if nothing else is read."""
        policy = self.findings.policy
        if self._has_volume_moved:
            return "see whether its limits still suit the number of cases"
        read = [*policy.costs.columns, *(each.column for each in policy.decider.readings), *policy.numeric_columns]
        others = [name for name in dict.fromkeys(read) if name not in policy.rule_scores]
        return f"see whether the values of {series(others, 'or')} have changed" if others else None

    def _saving(self) -> str:
        """Return what tuning again would save, as "0.4 EUR a case (likely 0.2 to 0.6)"."""
        retuning = self.findings.retuning
        assert retuning
        saves = f"{self.voice.with_unit(figure(retuning.saves, 3))} a case (likely {span(retuning.low, retuning.high)})"
        return f"{saves} against the old rule's own decisions" if self.findings.overall.differing_cases else saves

    @property
    def facts(self) -> Facts:
        """The labelled lines with the figures of the periods behind the verdict."""
        lines = [*self._outcome_facts(), *self._decision_facts(), Fact("Tuning", self._tuning() or "")]
        return Facts([line for line in lines if line.text])

    def _outcome_facts(self) -> Iterator[Fact]:
        """Yield the lines on the periods, the cost, the positives and the ranking."""
        findings, overall, voice, promise = self.findings, self.findings.overall, self.voice, self.findings.promise
        yield Fact("Cases", f"{figure(overall.cases)} {periods_in_words(overall.first, overall.last)}")
        if overall.cost_per_case is not None:
            likely = voice.interval(promise.low, promise.high)
            audit = ""
            if findings.audited_rows:
                audit = f", estimated with an audit of {counted(findings.audited_rows, 'case')}"
            if findings.policy.promise.unobserved_share:
                audit += ", for just the kind of cases that the promise covers"
            yield Fact(
                voice.either("Cost", "Profit"),
                f"{voice.with_unit(voice.value(overall.cost_per_case))} a case (likely "
                f"{voice.interval(overall.low, overall.high)}){audit}. The promise is "
                f"{voice.value(promise.cost_per_case)}{'' if promise.low is None else f' (likely {likely})'}",
            )
        # Only some cases have a second score, so the measures of a score are those of the first.
        of_first = findings.policy.scores[0].column if findings.policy.decider.second else ""
        if overall.expected_cost_per_case is not None:
            index = f"The stability index (PSI) of {of_first}" if of_first else "Their stability index (PSI)"
            psi = "" if overall.psi is None else f". {index} is {fixed(overall.psi, 3)}"
            each = voice.with_unit(voice.value(overall.expected_cost_per_case))
            yield Fact("Forecast", f"{self.words.predictor} predict a {voice.noun} of {each} a case for these{psi}")
        if findings.is_judged and overall.positives is not None:
            estimated = "an estimated " if findings.audited_rows else ""
            among = f"of the {rounded_count(overall.cases_with_outcomes)} cases with outcomes, "
            is_part = overall.cases_with_outcomes != overall.cases and not findings.audited_rows
            yield Fact("Outcomes", f"{among if is_part else estimated}{self._against_prediction()}")
        if overall.auc is not None:
            then = "" if promise.auc is None else f" ({fixed(promise.auc, 3)} when the rule was made)"
            others = f"Gini {fixed(overall.gini or 0, 3)}, KS {fixed(overall.ks or 0, 3)}"
            yield Fact(
                "Ranking", f"AUC {fixed(overall.auc, 3)}{then}, {others}{of_first and f', for {of_first} alone'}"
            )

    def _decision_facts(self) -> Iterator[Fact]:
        """Yield the lines on the actions' shares, the decisions that went against the rule, and each constraint."""
        findings, overall, voice = self.findings, self.findings.overall, self.voice
        if actions := shown_actions(findings):
            now = series(f"{action} {percent(overall.action_shares[action])}" for action in actions)
            then = series(percent(findings.promise.action_shares[action]) for action in actions)
            yield Fact("Work", f"{now} of the cases, against {then} when the rule was made")
        if overall.differing_cases:
            own = overall.policy_cost_per_case
            cost = (
                ""
                if own is None
                else f". The rule's own would have {voice.either('cost', 'earned')} {voice.value(own)} a case"
            )
            share = percent(overall.differing_cases / overall.cases)
            yield Fact(
                "Overruled", f"{figure(overall.differing_cases)} real decisions ({share}) were not the rule's{cost}"
            )
        elif overall.differing_cases is not None:
            yield Fact("Overruled", "never: every real decision was the rule's")
        for each in findings.policy.constraints:
            rate = overall.constraints[each.name]
            if isinstance(each, Limit):
                yield Fact("Limit", "" if rate is None else f"used {percent(rate)} of the {limit_name(each)}")
            elif isinstance(each, Target):
                yield Fact("Target", self._target(each, rate))

    def _target(self, target: Target, rate: float | None) -> str:
        """Return the line on a target: its rate, its bound and the promise's own rate."""
        if rate is None:
            return f"the {target.name} cannot be known {'from these outcomes' if self.findings.is_judged else 'yet'}"
        then = self.findings.promise.targets[target.name]
        text = f"{target.rate_in_words(percent_beside(rate, target.bound))}, where {target.wanted} is required"
        if target.is_kept_at(rate) or any(alarm.subject == target.name for alarm in self.findings.alarms):
            return f"{text}. It had {percent(then)} when the rule was made"
        if not target.is_kept_at(then):
            return (
                f"{text}. It already missed that when the rule was saved, at {percent_beside(then, target.bound)}, and "
                "only a clearly worse rate is an alarm"
            )
        return (
            f"{text}. It had {percent(then)} when the rule was made. The change is too small or too uncertain for an "
            "alarm"
        )

    def _tuning(self) -> str | None:
        """Return the line on what tuning again would save, unless the advice says so. None if that is not known."""
        findings, retuning, voice = self.findings, self.findings.retuning, self.voice
        if retuning is None or (retuning.established and findings.advice == "tune-again"):
            return None
        if retuning.saves > 0:
            doubt = "" if retuning.established else ", which is too little or too uncertain to act on"
            return f"a new rule on the same scores would {voice.save} {self._saving()}{doubt}"
        if (kept := self._missed_constraints) and retuning.saves < 0:
            change = voice.with_unit(figure(-retuning.saves, 3))
            return f"a new rule that keeps {kept} would {voice.either('cost a further', 'give up')} {change} a case"
        return (
            f"a new rule on the same scores{' and limits' if findings.policy.constraints.limits else ''} would do no "
            "better"
        )

    @property
    def basis(self) -> str:
        """The paragraph on which periods are mature, or "" if there are no outcomes."""
        findings = self.findings
        if findings.matures is None:
            return ""
        waiting = sum(not period.is_mature for period in findings.periods)
        delay = f"take {counted(findings.matures, 'day')}" if findings.matures else "come at once"
        last = f"the last {counted(waiting, findings.every)} are" if waiting > 1 else f"the last {findings.every} is"
        ending = f"so {last} not mature (marked *)" if waiting else f"so every {findings.every} is mature"
        return f"Outcomes are as of {findings.as_of}, and are said to {delay}, {ending}."


def shown_actions(findings: MonitorFindings) -> list[str]:
    """Return the actions whose shares are shown: of two, just the one that flags a case."""
    policy = findings.policy
    if findings.seen and any(caveat.code == "some-cases-only" for caveat in findings.caveats):
        return []  # The shares would show only what the file holds.
    actions = list(policy.costs.actions)
    return [actions[policy.flag]] if len(actions) == 2 and policy.flag is not None else actions
