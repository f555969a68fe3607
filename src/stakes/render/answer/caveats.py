"""This module places each caveat: above the answer, under it, or behind `show`. One not listed here goes under it."""

from stakes.core.results import VOIDING_CAVEATS, Caveat, Findings, ScoreFindings

# These are shown as warnings above the answer.
_COULD_CHANGE_THE_DECISION = VOIDING_CAVEATS | {
    "auc-below-half",
    "capacity-for-kept-rows",
    "clusters-span-split",
    "different-cases",
    "dominated",
    "dropped-decisions",
    "no-signal",
    "ranking-fell",
    "rates-fit-no-count",
    "reversed",
    "rounding-decides",
    "scores-changed",
    "some-cases-only",
    "trust-carried-over",
}
# These need `show`: they are about rules that are not the one to use, or the answer says the same in its own words.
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


def is_warning(caveat: Caveat) -> bool:
    """Return whether the caveat could change the decision, and so stands above the answer."""
    return caveat.code in _COULD_CHANGE_THE_DECISION


def voids_the_figures(findings: Findings) -> bool:
    """Return whether a caveat suggests that every figure is wrong, as a leak of the outcome would."""
    return any(caveat.code in VOIDING_CAVEATS for caveat in findings.caveats)


def warnings(findings: Findings | ScoreFindings) -> list[str]:
    """Return the messages of the caveats that could change the decision, which stand above the answer."""
    return [caveat.message for caveat in findings.caveats if is_warning(caveat)]


def notes(findings: Findings | ScoreFindings) -> list[str]:
    """Return the messages of the lesser caveats, which stand under the answer.

    Warnings are left out, and so are the caveats that are shown only on request.
    """
    return [x.message for x in findings.caveats if x.code not in _COULD_CHANGE_THE_DECISION | _ON_REQUEST]
