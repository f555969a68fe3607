"""`ScoreResult` is what `evaluate` returns when it is asked to show tables and is given no costs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

from stakes.api.floats import float_fields
from stakes.api.showing import Shown
from stakes.api.types import LazyModule
from stakes.core.docstrings import with_inherited_attributes
from stakes.core.numbers import figure
from stakes.core.results import ScoreFindings
from stakes.core.words import counted
from stakes.render.layout.document import Section
from stakes.render.plain_data import to_plain_data
from stakes.render.without_costs import outline

if TYPE_CHECKING:
    import polars
else:
    polars = LazyModule("polars")

ScoreTableName = Literal["gains", "cutoffs", "decision_curve", "cost_curve"]


@with_inherited_attributes
@dataclass(frozen=True, repr=False)
class ScoreResult(Shown, ScoreFindings):
    """The tables and measures of scores that need no costs. Print it for those that `show` named.

    It has no policies: a rule needs costs.

    >>> from stakes import evaluate
    >>> result = evaluate({"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}, actual="y", score="s", show="gains")
    >>> result.models[0].gains[0].lift
    2.0

    Attributes:
        shown: The sections that `show` asked for.
    """

    _: KW_ONLY
    shown: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain data: the same document that `--json` prints."""
        return {key: value for key, value in to_plain_data(self).items() if key != "shown"}

    def to_frame(self, table: ScoreTableName = "gains") -> "polars.DataFrame":
        """Return one table, with rows for each model, as a Polars frame.

        Args:
            table: The table's name.
        """
        from stakes.render.frames import SCORE_TABLES, to_frame

        return to_frame(self.to_dict(), table, SCORE_TABLES)

    def _summary(self) -> str:
        """Return the line for `repr`: the numbers of models and cases, and that there is no rule without costs."""
        return f"{counted(len(self.models), 'model')} on {figure(self.cases)} cases; no costs, and so no rule"

    def _sections(self) -> list[Section]:
        """Return the sections that `print` shows, with the tables of the scores that `show` asked for."""
        return outline(self, self.shown)


def score_result_of(findings: ScoreFindings, show: Sequence[str]) -> ScoreResult:
    """Wrap findings about scores as the public `ScoreResult`."""
    return ScoreResult(**float_fields(findings), shown=tuple(show))
