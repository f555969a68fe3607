"""Which policies may be recommended."""

from dataclasses import dataclass

from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.targets import passes_targets
from stakes.analysis.evaluation.utilisation import over_capacity
from stakes.core.results import Caveat


@dataclass(frozen=True)
class Eligibility:
    """`over_capacity` is by the name of each policy that is."""

    names: list[str]
    over_capacity: dict[str, Caveat]


def eligibility(scoring: Scoring) -> Eligibility:
    """Those that fit the capacity and pass the floors. If none passes, those that were tuned to; or else all."""
    candidates = scoring.candidates
    already_made = [each for each in candidates if each.final.rule.is_already_made]
    over = {x.name: caveat for x in already_made if (caveat := over_capacity(scoring.problem, x.name, x.final.rule))}
    possible = [position for position in scoring.choices if candidates[position].name not in over]
    passing = [position for position in possible if passes_targets(scoring, position)]
    tuned_to = [position for position in possible if candidates[position].traits.keeps_floors]
    return Eligibility([candidates[position].name for position in passing or tuned_to or possible], over)
