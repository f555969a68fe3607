"""The options of `monitor`, in groups by purpose."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from stakes.api.options.common import Outputs, Reading
from stakes.api.options.declaration import Group, OnPage, option, repeated
from stakes.api.options.evaluation import RowChoice, Sampling
from stakes.api.types import Label, Path
from stakes.core.arguments import Arg
from stakes.core.results.monitoring import Every


@dataclass(frozen=True)
class Periods(Group):
    """The options that put the cases into periods."""

    title = "The periods"

    date: str | None = option(
        "COL", "The day on which each case was decided. It is required.", page=OnPage("Date of each case", hint="")
    )
    every: Every = option(
        "PERIOD",
        "day, week or month (the default).",
        default="month",
        page=OnPage("Period", hint="A month, unless you pick another."),
    )
    by: tuple[str, ...] = repeated("COL", "Also give the figures for each value of COL.")


@dataclass(frozen=True)
class Outcomes(Group):
    """The options that say which cases have outcomes."""

    title = "The outcomes"

    matures: str | datetime.timedelta | None = option(
        "DELAY",
        "How long an outcome takes to come, such as 90d or 12w; 0d for at once. Required if there are outcomes.",
        "A `timedelta` will do.",
        page=OnPage("Outcomes come within", hint="Such as 90d or 12w, or 0d for at once."),
    )
    as_of: str | datetime.date | None = option(
        "DATE",
        "When the outcomes were taken, such as 2026-04-01. The default is the latest date in CASES.",
        page=OnPage("Outcomes were taken on", hint="Such as 2026-04-01. The default is the latest date of a case."),
    )
    seen: tuple[Label, ...] = repeated(
        "ACTION",
        f"Only cases that got this action have outcomes. Any other with an outcome and a {Arg.WEIGHT} above 1 is taken "
        "for a random audit.",
        page=OnPage("Outcomes are seen only after", hint="The name of an action, such as investigate."),
    )
    actual: str | None = option("COL", "The column of outcomes, if not the one that made the policy.")
    trust: str | None = option("COL", "Vouch that this column's mature outcomes are all in, however few they are.")


@dataclass(frozen=True)
class Decisions(Group):
    """The options that say how the cases were decided."""

    title = "The decisions"

    decision: str | None = option("COL", "What was really done. The default is what the policy decides.")
    per: str | None = option(
        "COL", "The cases that shared a capacity or budget, such as day:week, if the policy names no column."
    )


@dataclass(frozen=True)
class Review(Group):
    """The option that writes the page for a review."""

    title = Outputs.title

    report: Path | None = option("FILE", "Write one .html page, with each measure over time beside its promise.")


@dataclass(frozen=True)
class MonitorOptions:
    """All the options of `monitor`, by group."""

    periods: Periods
    outcomes: Outcomes
    decisions: Decisions
    rows: RowChoice
    sampling: Sampling
    reading: Reading
    review: Review

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options from the keywords of `monitor`. Any that is left out gets its default."""
        return cls(**{name: group.from_keywords(keywords) for name, group in cls.__annotations__.items()})
