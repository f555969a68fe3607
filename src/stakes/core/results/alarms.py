"""These are the alarms, verdicts and advice on a saved policy, which `monitor` and `evaluate` share."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["holding", "holding-where-seen", "too-early", "missed", "scores-changed"]
Advice = Literal["keep", "wait", "tune-again", "check-model"]
AlarmKind = Literal[
    "scores",
    "ranking",
    "share",
    "expected-cost",
    "cost",
    "outcomes",
    "losses",
    "positives",
    "decisions",
    "target",
    "limit",
]

# These alarms say that the scores or the cases are not what they were. Any other says that the rule has missed.
SHIFTS: frozenset[AlarmKind] = frozenset({"scores", "ranking", "share", "expected-cost"})
# These say that the real cost is too high, from the most telling cause to the least.
COSTS: tuple[AlarmKind, ...] = ("outcomes", "losses", "cost")


@dataclass(frozen=True)
class Alarm:
    """An alarm says that one measure has moved, over a run of periods, both beyond chance and enough to matter.

    Attributes:
        kind: What moved. "scores" is their distribution, "ranking" their AUC, "share" an action's share under the rule,
            and "expected-cost" the cost that the scores predict. "cost" is the real cost. "outcomes" is the real cost
            too, where the outcomes are dearer than the scores predicted. So is "losses", where each positive case lost
            more than was predicted. "positives" is the number of those. "decisions" is the predicted cost of the real
            decisions, against that of the policy's own. "target" and "limit" are the policy's constraints.
        subject: The action whose cases it is of, or the name of the constraint. It is "policy" for a real cost that the
            policy's own decisions would have had, had people not made up for them. Otherwise None.
        since: The first period of the run.
        until: The last period of the run.
        value: The measure over the run: a PSI or AUC, a rate, a cost per case, a count, or the part used of a limit.
        against: What it is compared with. None for the PSI, which is itself a comparison.
    """

    kind: AlarmKind
    subject: str | None
    since: str
    until: str
    value: float
    against: float | None
