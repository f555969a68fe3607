"""This module words the answer where no costs are stated: what a cutoff implies, and the best one at each ratio."""

from collections.abc import Iterator
from dataclasses import dataclass

from stakes.core.arguments import Arg
from stakes.core.constraints import Constraint, Constraints, Limit, Target
from stakes.core.labels import period_or_column
from stakes.core.named_bands import bands_of
from stakes.core.numbers import figure, percent, percent_beside, plain, readable
from stakes.core.results import Overflow, ScoreFindings
from stakes.core.results.ratios import AtRatio, Bounded, Cut, Implied, RatioRange
from stakes.core.words import capital, counted, series
from stakes.render.answer import caveats
from stakes.render.answer.whole import Answer
from stakes.render.layout.document import Fact, Facts, TextTable, without_empty_columns
from stakes.render.wording.naming import cases_of, is_bare

_DEPENDS = "The best cutoff depends on how many false alarms one miss is worth"


@dataclass(frozen=True)
class RatioAnswer:
    """This is the answer of `evaluate` without costs, in words."""

    findings: ScoreFindings

    @property
    def title(self) -> str:
        """The answer as a headline."""
        findings, bounded = self.findings, self.findings.bounded
        if bounded and (bounded.rule or bounded.strictest):
            subject = f"A rule on {bounded.rule.model}" if bounded.rule else "A range of rules"
            noun = _noun(bounded.constraints)
            if not all(x.is_kept_at(bounded.rates[x.name] or 0) for x in bounded.constraints.targets):
                return (
                    f"{subject} is set for the {noun}, but {'' if bounded.rule else 'one end '}fell short in a fair "
                    "test"
                )
            but = "" if bounded.has_margin else ", but without the margin that was asked for"
            return f"{subject} keeps the {noun}{' on average' if bounded.overflows else ''}{but}"
        if bounded:
            return f"No cutoff keeps the {_noun(bounded.constraints)}"
        if findings.current and findings.current.implied:
            return f"Today's cutoff treats a miss as worth about {_false_alarms(findings.current.implied.ratio)}"
        return _DEPENDS

    @property
    def whole(self) -> Answer:
        """The whole answer, for any format to lay out."""
        findings = self.findings
        return Answer(
            warnings=caveats.warnings(findings),
            action=list(self._paragraphs()),
            facts=Facts(facts) if (facts := list(self._facts())) else None,
            choices=self._table(),
            basis=" ".join(self._basis()),
            notes=caveats.notes(findings),
        )

    def _paragraphs(self) -> Iterator[str]:
        """Yield the opening: the rule that the constraints give, what today's cutoff implies, or else what is open."""
        findings = self.findings
        if findings.bounded:
            yield self._of_bounds(findings.bounded)
        if findings.bounded and not findings.bounded.has_margin:
            chance = percent(findings.bounded.constraints.assure)
            yield f"But no cutoff leaves the margin for a {chance} chance of that on new cases. The chance is lower."
        if (today := findings.current) and today.implied:
            yield (
                f"Today's cutoff, to {self._rule(today)}, treats a miss as worth {_worth(today.implied)}. If a miss "
                "is worth more than that to you, flag more cases. If less, flag fewer."
            )
        elif today:
            yield f"Today's cutoff flags {'every' if today.flag_rate else 'no'} case, so it implies no one ratio."
        if not (findings.bounded or findings.current):
            yield f"{_DEPENDS}. No costs were stated, so find your own figure in the table."

    def _of_bounds(self, bounded: Bounded) -> str:
        """Return the paragraph on the rule or the range of cutoffs that keeps the constraints, if any does."""
        constraints, wanted = bounded.constraints, series(_wanted(each, bounded) for each in bounded.constraints)
        if constraints.assure and bounded.has_margin:
            wanted += f", with a margin for a {percent(constraints.assure)} chance of that on new cases"
        if (rule := bounded.rule) and rule.fills_places:
            return f"{capital(self._queue(rule))}, and pass the rest. That gives {wanted}."
        if rule:
            fewest = "false alarms" if bounded.strictest else "misses"
            otherwise = "" if rule.threshold is None else "; otherwise pass"
            first = f" Where too many reach it, take the {self._top(rule)} first." if constraints.in_batch else ""
            return (
                f"{capital(self._rule(rule))}{otherwise}.{first} Of the cutoffs that give {wanted}, it has the fewest "
                f"{fewest}."
            )
        if bounded.strictest and bounded.loosest:
            strictest, loosest = (
                self._queue(x) if x.fills_places else self._rule(x) for x in (bounded.strictest, bounded.loosest)
            )
            first = (
                f" Where too many reach a cutoff, take the {self._top(bounded.loosest)} first."
                if constraints.in_batch
                else ""
            )
            return (
                f"A range of rules is set to give {wanted}. The strictest is to {strictest}, and the loosest to "
                f"{loosest}.{first} "
                "Only the costs can choose within that range. To save a rule without costs, keep just the bound "
                "that matters "
                "more."
            )
        nearest = [
            f" With the rest kept, the best is {target.rate_in_words(percent_beside(rate, target.bound))}."
            for target in bounded.constraints.targets
            if (rate := bounded.rates[target.name]) is not None
        ]
        return f"No cutoff gives {wanted}.{''.join(nearest)}"

    def _facts(self) -> Iterator[Fact]:
        """Yield the labelled lines on each cutoff that the answer speaks of, and on which model is the best."""
        findings, bounded = self.findings, self.findings.bounded
        if bounded and (rule := bounded.rule):
            yield Fact("Work", self._work(rule), "verdict")
            yield from (Fact(x.wording.label, _kept(x, bounded, findings.basis)) for x in bounded.constraints.targets)
            yield from (Fact("Overflow", _overflow(each)) for each in bounded.overflows if each.per)
            if rule.implied:
                has_like = rule.fills_places and not rule.draws_lots
                last = f". A cutoff would do about as much: {self._rule(rule)}" if has_like else ""
                yield Fact("Implies", f"that a miss is worth {_worth(rule.implied)}{last}")
        elif bounded and bounded.strictest and bounded.loosest:
            yield Fact("Strictest", self._work_and_worth(bounded.strictest))
            yield Fact("Loosest", self._work_and_worth(bounded.loosest))
            for target in (x for x in bounded.constraints.targets if not x.is_kept_at(bounded.rates[x.name] or 0)):
                yield Fact(target.wording.label, f"one end has {_kept(target, bounded, findings.basis)}")
        if findings.current:
            yield Fact("Today", self._work(findings.current))
        # A threshold is tried on every score, though it may be on the scale of only one.
        on_scale = {each.threshold for each in findings.stated if each.implied}
        others = (x for x in findings.stated if not findings.current or x.threshold != findings.current.threshold)
        for cut in (x for x in others if x.implied or x.threshold not in on_scale):
            yield Fact(
                "Cutoff", f"with {cut.model} at {self._scores(cut.model, cut.threshold)}, {self._work_and_worth(cut)}"
            )
        if findings.best_models:
            yield Fact("Models", "; ".join(_best_between(each) for each in findings.best_models))

    @property
    def _positives(self) -> str:
        """What the positive cases are called, such as "fraud cases"."""
        return cases_of(self.findings.positive, self.findings.positive)

    @property
    def _positive(self) -> str:
        """The positive outcome as an adjective, such as "fraud" or "positive"."""
        return "positive" if is_bare(self.findings.positive) else self.findings.positive

    def _work(self, cut: Cut) -> str:
        """Return a cutoff's work in words, such as "flag 12% of the cases, 30% of them fraud. That catches ..."."""
        if cut.precision is None:
            return "flag no case"
        return (
            f"flag {percent(cut.flag_rate)} of the cases, {percent(cut.precision)} of them {self._positive}. That "
            f"catches {percent(cut.sensitivity)} of all {self._positives} (likely {percent(cut.sensitivity_low)} to "
            f"{percent(cut.sensitivity_high)})"
        )

    def _work_and_worth(self, cut: Cut) -> str:
        """Return a cutoff's work, and then the ratio that it implies."""
        return self._work(cut) + (f". It treats a miss as worth {_worth(cut.implied)}" if cut.implied else "")

    def _rule(self, cut: Cut) -> str:
        """Return a cutoff in words, such as "flag when score is 0.3 or more"."""
        if cut.threshold is None:
            return "flag no case"
        return f"flag when {cut.model} is {self._scores(cut.model, cut.threshold)}"

    def _top(self, cut: Cut) -> str:
        """Return which cases go first, such as "highest score"."""
        return f"{'lowest' if self._is_falling(cut.model) else 'highest'} {cut.model}"

    def _queue(self, cut: Cut) -> str:
        """Return a rule that only fills a capacity in words. Cases that tie for the last places draw lots."""
        lots = ", drawing lots among those that tie for the last" if cut.draws_lots else ""
        if cut.last_score is not None and (bands := bands_of(cut.model, self.findings.bands)):
            last = bands.names[bands.values.index(cut.last_score)]
            lots = f", drawing lots in the band {last}, where they run out"
        return f"flag the cases with the {self._top(cut)} until the places are used{lots}"

    def _scores(self, model: str, threshold: float | None) -> str:
        """Return the scores that a model's threshold flags, such as "0.3 or more", or its bands by name."""
        is_falling = self._is_falling(model)
        if threshold is None:
            return "past every score"
        if bands := bands_of(model, self.findings.bands):
            return bands.named(threshold, None, lower_is_positive=is_falling)
        return f"{_score(threshold)} or {'less' if is_falling else 'more'}"

    def _is_falling(self, model: str) -> bool:
        """Return whether a lower score of this model means that a case is more likely to be positive."""
        return next(each.lower_is_positive for each in self.findings.models if each.name == model)

    def _table(self) -> TextTable:
        """Return the table of the best cutoff, and its work, at each ratio."""
        has_several = len(self.findings.models) > 1

        def cutoff(row: AtRatio) -> str:
            """Return which cases a row's cutoff flags."""
            if row.threshold is None or row.flags_all:
                return "always" if row.flags_all else "never"
            return f"{f'{row.model} is ' if has_several else ''}{self._scores(row.model, row.threshold)}"

        rows = [
            [_false_alarms(x.ratio), cutoff(x), *map(percent, (x.flag_rate, x.precision, x.sensitivity))]
            for x in self.findings.by_ratio
        ]
        when = "Flag when" if has_several else f"Flag when {self.findings.models[0].name} is"
        headers = [
            "If a miss is worth",
            when,
            "Flagged",
            f"Of them {self._positive}",
            f"{capital(self._positives.removesuffix(' cases'))} caught",
        ]
        return without_empty_columns(TextTable(headers, rows, labels=2))

    def _basis(self) -> Iterator[str]:
        """Yield the sentences on which cases were judged, how the test was kept fair, and what the words mean."""
        findings = self.findings
        cases = figure(findings.cases)
        which = f"{cases} held-out cases" if findings.basis == "held-out" else f"all {cases} cases"
        which += " (counted by their weights)" if findings.is_weighted else ""
        share = ("" if findings.prevalence is None else "reweighted to make ") + percent(
            findings.positives / findings.cases
        )
        yield f"Judged on {which}, {share} of them positive ({findings.positive})."
        if findings.basis == "held-out":
            yield "None of them helped to set a cutoff."
        else:
            yield "They also set the cutoffs that were found here, so expect those to do a little worse on new cases."
        is_fitted_queue = (
            findings.bounded and findings.bounded.constraints.in_batch and findings.bounded.constraints.targets
        )
        if findings.basis == "cross-validated" and (is_fitted_queue or findings.best_models):
            what = "The work within the capacity is" if is_fitted_queue else "The models are compared"
            yield f"{what} by cutoffs that were set on some of the cases and tried on the others, in turn."
        yield "A miss is a positive case that is passed, and a false alarm is a negative one that is flagged."
        if findings.bounded:
            yield f"The table leaves the {_noun(findings.bounded.constraints)} aside."
        if any(each.are_numbers for each in findings.bands):
            yield "These are rules on the table's bands, and no cutoffs for raw scores."


def why_no_rule(findings: ScoreFindings) -> str:
    """Return the message for one who asks to save or use a rule that the findings do not settle."""
    if findings.bounded is None:
        return (
            f"Without costs, no rule is the best. Give a floor, a target or a capacity, such as {Arg.MIN_SENSITIVITY} "
            f"or {Arg.CAPACITY}, or state the costs."
        )
    if findings.bounded.strictest:
        return (
            "The bounds leave a range of rules, so there is no one rule. Keep only one of the bounds, or state the "
            "costs."
        )
    return f"{RatioAnswer(findings).title}, so there is no rule."


def _overflow(flow: Overflow) -> str:
    """Return the line on how often a rule that decides on arrival goes over a limit for each day or other group."""
    groups = f"{flow.groups_over:,} of {flow.groups:,} values of {flow.per}"
    most = f", by {figure(flow.largest_excess)} at most" if flow.groups_over else ""
    return f"the rule exceeds the capacity for {groups}{most}"


def _score(threshold: float | None) -> str:
    """Return a threshold as it can be typed back in, unless it has very many digits."""
    return "-" if threshold is None else readable(plain(threshold))


def _false_alarms(ratio: float) -> str:
    """Return a ratio as "2.2 false alarms"."""
    return "1 false alarm" if _ratio(ratio) == "1" else f"{_ratio(ratio)} false alarms"


def _ratio(ratio: float) -> str:
    """Return a ratio to two digits, which is all that it can claim."""
    return figure(float(f"{ratio:.2g}"))


def _worth(implied: Implied) -> str:
    """Return an implied ratio as "about 2.2 false alarms (likely 1.9 to 2.6)"."""
    return f"about {_false_alarms(implied.ratio)} (likely {_ratio(implied.low)} to {_ratio(implied.high)})"


def _noun(constraints: Constraints) -> str:
    """Return what some constraints are called together: "capacity", "target", "targets" or both."""
    targets = counted(len(constraints.targets), "target").partition(" ")[2]
    return series([*(["capacity"] if constraints.limits else []), *([targets] if constraints.targets else [])])


def _wanted(constraint: Constraint, bounded: Bounded) -> str:
    """Return a constraint as what a rule must give, such as "sensitivity of at least 90%"."""
    if isinstance(constraint, Target):
        return constraint.rate_in_words(constraint.wanted)
    assert isinstance(constraint, Limit)
    constraints, done = bounded.constraints, {"flag": "flagged", "pass": "passed"}[constraint.subject]
    among = f" for each {period_or_column(constraints.per)}" if constraints.per else ""
    among = among or (f" in {figure(bounded.volume)}" if bounded.volume and not constraint.is_share else "")
    size = f"{constraint} of the" if constraint.is_share else str(constraint)
    return f"at most {size} cases {done}{among}{'' if constraints.in_batch else ' on average'}"


def _kept(target: Target, bounded: Bounded, basis: str) -> str:
    """Return the line on how the rule did against a target, in as fair a test as the run has."""
    if (rate := bounded.rates[target.name]) is None:
        return target.wording.of_nobody
    test = " when set on some cases and tried on the others" if basis == "cross-validated" else ""
    text = f"{target.rate_in_words(percent_beside(rate, target.bound))}{test}, where {target.wanted} is required"
    if bounded.constraints.assure:
        return (
            text
            if target.is_kept_at(rate) or not bounded.has_margin
            else f"{text}. So it fell short despite the margin"
        )
    verdict = (
        "On new cases it may fall either side"
        if target.is_kept_at(rate)
        else "It kept that only on the cases that set it"
    )
    return f"{text}. {verdict}; --assure 90% leaves a margin"


def _best_between(run: RatioRange) -> str:
    """Return a clause such as "forest is best if a miss is worth 1 to 20 false alarms (surely at 2 to 10)"."""
    worth = _false_alarms(run.high) if run.low == run.high else f"{_ratio(run.low)} to {_false_alarms(run.high)}"
    if not run.sure_at:
        sureness = "which could be luck"
    elif run.sure_at == run.tried:
        sureness = "with 95% confidence"
    elif len(run.sure_at) > 1 and all(x in run.sure_at for x in run.tried if run.sure_at[0] < x < run.sure_at[-1]):
        sureness = f"surely from {_ratio(run.sure_at[0])} to {_ratio(run.sure_at[-1])}"
    else:
        sureness = "though at some of those it could be luck"
    return f"{run.model} is best if a miss is worth {worth} ({sureness})"
