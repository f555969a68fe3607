"""The sections that `show` adds to the answer, by name."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.results import Findings
from stakes.render.document import Section
from stakes.render.score_tables import MODEL_TABLES

ALL = "all"


def _for_each_model(name: str, findings: Findings) -> list[Section | None]:
    return [MODEL_TABLES[name](findings, model) for model in findings.models]


DETAILS: dict[str, Callable[[Findings], Iterable[Section | None]]] = {
    **{name: partial(_for_each_model, name) for name in MODEL_TABLES},
}


def check_names(show: Sequence[str]) -> None:
    for name in show:
        if name != ALL and name not in DETAILS:
            raise StakesError(
                f"{Arg.SHOW} takes {listing([*DETAILS, ALL])}, not {quoted(name)}.{suggestion(str(name), DETAILS)}"
            )


def check_available(findings: Findings, show: Sequence[str]) -> None:
    for name in show:
        if name != ALL and not any(DETAILS[name](findings)):
            raise StakesError(
                f"{Arg.SHOW.given(name)} needs a score for two outcomes; a decision curve needs a probability."
            )


def details(findings: Findings, show: Sequence[str]) -> list[Section]:
    names = DETAILS if ALL in show else dict.fromkeys(show)
    return [section for name in names for section in DETAILS[name](findings) if section]
