"""Where each caveat goes: on top of the answer, under it, or one `show` away. A new one goes under it."""

from stakes.core.results import Findings

# If one of these is what it seems, every figure is wrong.
_VOIDING = frozenset({"too-good", "outcomes-unseen", "outcomes-late", "never-missed", "one-class"})
_COULD_CHANGE_THE_DECISION = _VOIDING | {
    "auc-below-half",
    "capacity-for-kept-rows",
    "clusters-span-split",
    "different-cases",
    "dominated",
    "dropped-decisions",
    "no-signal",
    "ranking-fell",
    "reversed",
}
# About rules that are not the one to use, or said by the answer in its own words.
_ON_REQUEST = frozenset(
    {
        "bands-before-capacity",
        "errors-pay",
        "floor-missed",
        "miscalibrated",
        "not-probabilities",
        "picked-by-eye",
        "rates-without-n",
        "ties-at-capacity",
        "unpaired",
    }
)


def voids_the_figures(findings: Findings) -> bool:
    return any(caveat.code in _VOIDING for caveat in findings.caveats)


def warnings(findings: Findings) -> list[str]:
    return [caveat.message for caveat in findings.caveats if caveat.code in _COULD_CHANGE_THE_DECISION]


def notes(findings: Findings) -> list[str]:
    return [x.message for x in findings.caveats if x.code not in _COULD_CHANGE_THE_DECISION | _ON_REQUEST]
