"""What the user asks of an evaluation, beyond the problem itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.core.policy import PolicySpec
from stakes.core.rules import Given


@dataclass(frozen=True)
class Request:
    """What to compare beside each model's own rules, and what to ask of the comparison."""

    thresholds: Sequence[float] = ()
    given: Sequence[Given] = ()
    saved: Sequence[tuple[str, PolicySpec]] = ()
    current: str | None = None
    choose: str | None = None
    by_eye: Sequence[float] = ()  # those of the thresholds that were picked by looking at the judged cases
    vary: Sequence[str] = ()
    retune: bool = False
    by: Sequence[str] = ()
    in_sample: bool = False
    splits_batches: bool = False  # whether cases were left out that may share a limit in cases or money with those kept
