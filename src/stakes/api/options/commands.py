"""This module says which inputs and options each command takes. The command line and study files are made from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stakes.api.options.common import Deciding, Outputs, Reading
from stakes.api.options.costs import CostOptions
from stakes.api.options.declaration import Group, Option
from stakes.api.options.evaluation import EvaluateOptions, RowChoice, Sampling
from stakes.api.options.monitoring import Decisions, Outcomes, Periods, Review
from stakes.api.options.others import (
    CountsAnalysis,
    CountsOutcome,
    Database,
    MatrixLayout,
    OneCase,
    SettingAside,
    TypedCounts,
)

CASES, POLICY = "cases", "policy"


class Declared(NamedTuple):
    """This is one option of a command, with its keyword and the group that declares it."""

    keyword: str
    option: Option
    group: type[Group]

    @property
    def is_output(self) -> bool:
        """Whether it names a file to write."""
        return self.option.metavar == "FILE" and self.group.title == Outputs.title

    @property
    def is_whole_number(self) -> bool:
        """Whether its value is an integer. Other numbers stay text, so that they are exact and may be percentages."""
        return self.group.__annotations__[self.keyword] is int


class Takes(NamedTuple):
    """A command takes its `inputs` by position, and then its `options`."""

    inputs: Sequence[str]
    options: Sequence[Declared]
    has_many_cases: bool = False


def _of(group: type[Group], *names: str) -> Iterator[Declared]:
    """Yield the named options of a group, or all of them if none are named."""
    options = group.declared()
    return (Declared(name, options[name], group) for name in names or options)


def _of_evaluate() -> Iterator[Declared]:
    """Yield every option of `evaluate`, with the costs after the models."""
    for group in EvaluateOptions.groups():
        yield from _of(CostOptions) if group is RowChoice else ()
        yield from _of(group)


_OF_FILES = list(_of(Reading, "sheet", "encoding", "separator", "decimal", "range", "rename"))

TAKES = {
    "evaluate": Takes([CASES], list(_of_evaluate())),
    "compare": Takes(
        [CASES],
        [
            *(each for group in (TypedCounts, MatrixLayout, CostOptions, CountsOutcome) for each in _of(group)),
            *_of(CountsAnalysis),
            *_OF_FILES,
            *_of(Outputs, "show", "report"),
        ],
        has_many_cases=True,
    ),
    "rule": Takes([], [*_of(CostOptions), *_of(OneCase)]),
    "apply": Takes(
        [POLICY, CASES], [*_of(SettingAside), *_of(Deciding), *_OF_FILES, *_of(Reading, "date_order", "map")]
    ),
    "monitor": Takes(
        [POLICY, CASES],
        [
            *(each for group in (Periods, Outcomes, Decisions) for each in _of(group)),
            *_of(RowChoice, "outcomes", "on", "where"),
            *_of(Sampling, "weight", "frequency"),
            *_of(Review),
            *_of(Reading),
        ],
    ),
    "sql": Takes([POLICY], [*_of(Database), *_of(Deciding, "tie_break")]),
}
