"""How often each check on the evidence fires on honest files, and how often on files that have its fault.

    python benchmarks/false_alarms.py [RUNS [CHECK ...]]

Each file is drawn afresh. Unless a kind of file says otherwise, the log odds of a
positive are normal with mean -2 and deviation 1.3, so 18% are positive, and the score is the true chance (AUC 0.80).
"""

import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from loading import evaluation_of
from numpy.random import Generator

from stakes import Costs, StakesError, evaluate

Columns = dict[str, np.ndarray]
# The cases, and the keywords of `evaluate`.
Job = tuple[Columns, dict[str, Any]]

PLAIN = Costs.binary(fp=1, fn=5)
ONE_SCORE = {"costs": PLAIN, "score": "s", "in_sample": True}
DAYS = np.arange("2026-01-01", "2027-01-01", dtype="datetime64[D]")

# A check is known by its caveat's code, or by words that only its refusal has.
SIGNS = {
    "known-after-outcome": ["known-after-outcome"],
    "outcomes-unseen": ["outcomes-unseen", "never to have been seen"],
    "never-missed": ["never-missed"],
    "outcomes-late": ["outcomes-late"],
    "late after a split": ["still to arrive"],
    "late in the last days": ["still to arrive"],
    "too-good": ["too-good"],
    "no-signal": ["no-signal"],
    "ranking-fell": ["ranking-fell"],
    "predicted class": ["looks like the probability of the class"],
    "code for no score": ["looks like a code"],
    "stacked": ["seems to be counted"],
}
# These have spoken by the time that the rules are fitted, so the rest of the work is spared.
BEFORE_FITTING = {
    "known-after-outcome",
    "late after a split",
    "late in the last days",
    "predicted class",
    "code for no score",
    "stacked",
}


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def scored(random: Generator, rows: int, mean: Any = -2.0, spread: float = 1.3, unseen: Any = 1.0) -> Columns:
    """`unseen` multiplies the true chance, and the score does not know of it."""
    chance = logistic(mean + spread * random.normal(size=rows))
    return {"y": (random.random(rows) < chance * unseen) * 1, "s": chance}


def dated(random: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's day, and its month from 0."""
    days = random.choice(DAYS, rows)
    return days, days.astype("datetime64[M]").astype(int) % 12


def of_rows(cases: Columns, rows: np.ndarray) -> Columns:
    return {name: values[rows] for name, values in cases.items()}


def with_amounts(random: Generator, rows: int, *, spread: float = 1.3, shift: float = 0, leaks: bool = False) -> Job:
    """A positive's amount is `shift` deviations larger, on the log scale."""
    cases = scored(random, rows, spread=spread)
    amount = random.lognormal(6 + shift * cases["y"], 1) * (cases["y"] if leaks else 1)
    return {**cases, "amount": amount}, {**ONE_SCORE, "costs": Costs.binary(fp=85, fn="amount")}


def without_signal(random: Generator, rows: int) -> Job:
    cases, keywords = with_amounts(random, rows)
    return {**cases, "s": random.permutation(cases["s"])}, keywords


def decided(random: Generator, rows: int, *, hidden: str | None = None) -> Job:
    """Today's policy flags by a noisy score. The cases that get the `hidden` action are on file as negative."""
    cases = scored(random, rows)
    today = np.where(cases["s"] * random.lognormal(0, 0.3, rows) > 0.25, "flag", "pass")
    return {**cases, "y": cases["y"] * (today != hidden), "today": today}, {**ONE_SCORE, "decision": "today"}


def separated(random: Generator, rows: int, *, is_circular: bool = False) -> Job:
    cases = scored(random, rows, mean=-6, spread=7)
    return ({**cases, "y": (cases["s"] > 0.5) * 1} if is_circular else cases), ONE_SCORE


def next_year(
    random: Generator, rows: int, *, unseen: Any = 1.0, mean: float = -2, noise: float = 0, by: Any = "day:month"
) -> Job:
    """A rule is saved from as many cases, and then checked. `unseen` may have a factor for each month."""
    with evaluation_of(scored(random, rows), **ONE_SCORE) as evaluation:
        [policy] = evaluation.specs("y", ["s tuned"]).values()
    days, month = dated(random, rows)
    cases = scored(random, rows, mean, unseen=np.broadcast_to(unseen, 12)[month])
    blurred = logistic(np.log(cases["s"] / (1 - cases["s"])) + noise * random.normal(size=rows))
    return {**cases, "s": blurred, "day": days}, {"policy": policy, "by": by}


def split_by_date(random: Generator, rows: int, *, unseen: Any = 1.0, mean: Any = -2, is_dated: bool = True) -> Job:
    """Half a year tunes, and half a year judges. `unseen` and `mean` are of the judged months."""
    days, month = dated(random, rows)
    means, factors = (np.r_[np.full(6, a), np.broadcast_to(b, 6)][month] for a, b in ((-2, mean), (1, unseen)))
    cases = scored(random, rows, means, unseen=factors)
    cases |= {"day": days, "part": np.where(month < 6, "train", "test")}
    split = {"test_from": "day=2026-07-01"} if is_dated else {"split": "part"}
    return cases, {"costs": PLAIN, "score": "s", **split}


def by_day(random: Generator, rows: int, *, unseen: Any = 1.0, mean: Any = -2, bursts: float = 0, run: int = 1) -> Job:
    """The last quarter judges. `unseen` and `mean` may be by day.

    Each `run` of days shares a further factor, whose log has the deviation `bursts`.
    """
    day = random.integers(len(DAYS), size=rows)
    factors = unseen * random.lognormal(-(bursts**2) / 2, bursts, len(DAYS))[np.arange(len(DAYS)) // run]
    cases = scored(random, rows, np.broadcast_to(mean, len(DAYS))[day], unseen=factors[day])
    return {**cases, "day": DAYS[day]}, {"costs": PLAIN, "score": "s", "test_from": "day=2026-10-01"}


def balanced_for_tuning(random: Generator, rows: int, *, overfit: float = 0) -> Job:
    """The tuning rows keep a fifth of their negatives. `overfit` moves their log odds towards their outcomes."""
    cases, keywords = split_by_date(random, rows, is_dated=False)
    tunes = cases["part"] == "train"
    cases["s"] = logistic(np.log(cases["s"] / (1 - cases["s"])) + overfit * tunes * (2 * cases["y"] - 1))
    return of_rows(cases, ~tunes | (cases["y"] == 1) | (random.random(rows) < 0.2)), keywords


def alert_queue(random: Generator, rows: int, *, power: float = 2, errors: float = 0.15) -> Job:
    """Only scores over 0.5 are on file, beside an analyst's view of each case."""
    score = random.uniform(0.5, 1, rows)
    y = random.random(rows) < score**power
    return {"y": y * 1, "s": score, "analyst": (y ^ (random.random(rows) < errors)) * 1}, ONE_SCORE


def of_predicted_class(random: Generator, rows: int) -> Job:
    cases = scored(random, rows, mean=-1, spread=1.8)
    return {**cases, "s": np.maximum(cases["s"], 1 - cases["s"]), "label": (cases["s"] > 0.5) * 1}, ONE_SCORE


def scorecard(random: Generator, rows: int, *, step: int = 1, code: float | None = None) -> Job:
    """Points are held to 540 to 660, and so pile up there. A `code` is given to a random 5% of the cases."""
    cases = scored(random, rows)
    points = np.clip(520 - 40 * np.log(cases["s"] / (1 - cases["s"])), 540, 660) // step * step
    if code is not None:
        points[random.random(rows) < 0.05] = code
    return {"y": cases["y"], "s": points}, {"costs": PLAIN, "lower_is_positive": "s", "in_sample": True}


def red_flags(random: Generator, rows: int) -> Job:
    """A count with a long tail, whose risk levels off."""
    flags = np.floor(random.lognormal(0, 1.2, rows))
    return {"y": (random.random(rows) < logistic(np.minimum(flags, 6) * 0.4 - 2.5)) * 1, "s": flags}, ONE_SCORE


def piled(random: Generator, rows: int, *, top: float = 100, code: float | None = None) -> Job:
    """An overconfident score from 0 to `top`, rounded to hundredths of that."""
    cases = scored(random, rows)
    score = logistic(6 * np.log(cases["s"] / (1 - cases["s"])) + 8).round(2) * top
    if code is not None:
        score[random.random(rows) < 0.05] = code
    return {**cases, "s": score}, ONE_SCORE


def with_override(random: Generator, rows: int) -> Job:
    """A watch list scores 999 among percentages. Its cases are as risky as the top fifth of the others."""
    cases, is_listed = scored(random, rows), random.random(rows) < 0.05
    risk = cases["s"][cases["s"] > np.quantile(cases["s"], 0.8)].mean()
    y = np.where(is_listed, random.random(rows) < risk, cases["y"])
    return {"y": y, "s": np.where(is_listed, 999, 100 * cases["s"])}, ONE_SCORE


def panel(random: Generator, rows: int, *, times: int = 4, mean: float = -2) -> Job:
    """Each customer has a lasting risk, and an outcome of their own in each period."""
    customer = np.arange(rows) // times
    cases = scored(random, rows, mean + 2 * random.normal(size=rows // times)[customer], spread=0.5)
    cases["y"][0] = 1
    return {**cases, "customer": customer, "period": np.arange(rows) % times}, ONE_SCORE


def ragged(random: Generator, rows: int, *, draw: Callable[[Generator, int], Job]) -> Job:
    """One row in 80 is lacking."""
    cases, keywords = draw(random, rows)
    return of_rows(cases, np.delete(np.arange(rows), 1 + random.choice(rows - 1, rows // 80, replace=False))), keywords


def stacked(random: Generator, rows: int, *, times: int = 2) -> Job:
    case = np.arange(rows) // times
    cases = of_rows(scored(random, rows // times), case)
    return {**cases, "s": cases["s"] ** random.uniform(0.8, 1.2, rows), "row": case}, ONE_SCORE


@dataclass(frozen=True)
class Kind:
    """A kind of file, and the numbers of rows that it is drawn with."""

    check: str
    is_honest: bool
    words: str
    sizes: tuple[int, ...]
    draw: Callable[[Generator, int], Job]


def kinds_of(check: str, sizes: tuple[int, ...], *kinds: tuple[bool, str, Any]) -> list[Kind]:
    return [Kind(check, is_honest, words, sizes, draw) for is_honest, words, draw in kinds]


SPRING_DIP = [1, 0.7, 0.4, 0.4, 0.7, 1, 1.1, 1.2, 1.2, 1.1, 1, 1]
DAYS_LEFT = np.arange(len(DAYS), 0, -1)
KINDS = [
    *kinds_of(
        "known-after-outcome",
        (60, 3000),
        (True, "Amounts that tell of the outcome (AUC 0.76)", partial(with_amounts, shift=1)),
        (True, "Amounts that tell of the outcome (AUC 0.92)", partial(with_amounts, shift=2)),
        (False, "A loss that is zero for the negatives", partial(with_amounts, leaks=True)),
    ),
    *kinds_of(
        "outcomes-unseen",
        (200, 3000),
        (True, "A decision column", decided),
        (False, "The flagged are on file as negative", partial(decided, hidden="flag")),
    ),
    *kinds_of(
        "never-missed",
        (200, 3000),
        (True, "A decision column", decided),
        (False, "The passed are on file as negative", partial(decided, hidden="pass")),
    ),
    *kinds_of(
        "outcomes-late",
        (6000,),
        (True, "Safer cases, as their scores show", partial(next_year, mean=-3)),
        (True, "A spring with 40% of the positives", partial(next_year, unseen=SPRING_DIP)),
        (False, "The last three months have 60%, 35% and 10%", partial(next_year, unseen=[1] * 9 + [0.6, 0.35, 0.1])),
    ),
    *kinds_of(
        "late after a split",
        (600, 12_000),
        (True, "A steady year", split_by_date),
        (True, "Safer cases, as their scores show", partial(split_by_date, mean=-3)),
        (True, "Four months at 35%, then two at 100%", partial(split_by_date, unseen=[0.35] * 4 + [1, 1])),
        (True, "`--split`, with undersampled tuning rows", balanced_for_tuning),
        (True, "The same, with overfitted scores there", partial(balanced_for_tuning, overfit=0.7)),
        (False, "30% of the judged positives have come", partial(split_by_date, unseen=0.3)),
        (False, "The same, by `--split`", partial(split_by_date, unseen=0.3, is_dated=False)),
    ),
    *kinds_of(
        "late in the last days",
        (2000, 30_000),
        (True, "A steady year, whose last quarter judges", by_day),
        (True, "Safer cases in the last 25 days", partial(by_day, mean=np.where(DAYS_LEFT <= 25, -3, -2))),
        (True, "Weekends with 30% of the positives", partial(by_day, unseen=np.where((DAYS_LEFT - 1) % 7 < 2, 0.3, 1))),
        (True, "Each day's rate varies by 50%", partial(by_day, bursts=0.5)),
        (True, "Each week's rate varies by 25%", partial(by_day, bursts=0.25, run=7)),
        (False, "No positives in the last 25 days", partial(by_day, unseen=DAYS_LEFT > 25)),
        (False, "None in the last 7 days", partial(by_day, unseen=DAYS_LEFT > 7)),
        (False, "They fade over the last 45 days", partial(by_day, unseen=np.minimum(DAYS_LEFT / 45, 1))),
    ),
    *kinds_of(
        "too-good",
        (200, 3000),
        (True, "A strong model (AUC 0.99)", separated),
        (False, "The outcome is a cut of the score", partial(separated, is_circular=True)),
    ),
    *kinds_of(
        "no-signal",
        (300, 3000),
        (True, "A weak model (AUC 0.65)", partial(with_amounts, spread=0.55)),
        (False, "Shuffled scores", without_signal),
    ),
    *kinds_of(
        "ranking-fell",
        (600, 6000),
        (True, "A steady year", partial(next_year, by=None)),
        (False, "The AUC falls from 0.80 to 0.70", partial(next_year, noise=1.5, by=None)),
    ),
    *kinds_of(
        "predicted class",
        (60, 300),
        (True, "An alert queue, and an analyst who is 85% right", alert_queue),
        (True, "The same, with a weaker score", partial(alert_queue, power=1)),
        (False, "The probability of the predicted class", of_predicted_class),
    ),
    *kinds_of(
        "code for no score",
        (300, 3000),
        (True, "Whole points, piled at both ends", scorecard),
        (True, "Points in steps of 20", partial(scorecard, step=20)),
        (True, "A count with a long tail", red_flags),
        (True, "Percentages piled at 0 and 100", piled),
        (True, "999 for a watch list that is risky", with_override),
        (False, "9999 for 5% of the points", partial(scorecard, code=9999)),
        (False, "0 for 5% of the points", partial(scorecard, code=0)),
        (False, "-1 for 5% of the probabilities", partial(piled, top=1, code=-1)),
    ),
    *kinds_of(
        "stacked",
        (80, 2000),
        (True, "Four periods for each customer", panel),
        (True, "Two periods, and 3% positive", partial(panel, times=2, mean=-5)),
        (True, "Four periods, less one row in 80", partial(ragged, draw=panel)),
        (True, "Two periods, less one row in 80", partial(ragged, draw=partial(panel, times=2))),
        (False, "Each case twice", stacked),
        (False, "The same, less one row in 80", partial(ragged, draw=stacked)),
    ),
]


def remarks(job: Job, check: str) -> list[str]:
    """The caveats' codes, or the refusal."""
    cases, keywords = job
    try:
        if check not in BEFORE_FITTING:
            return [caveat.code for caveat in evaluate(cases, actual="y", **keywords).caveats]
        with evaluation_of(cases, **keywords) as evaluation:
            return ["known-after-outcome"] if evaluation.problem.known_after else []
    except StakesError as error:
        return [str(error)]


def rate(kind: Kind, rows: int, runs: int) -> float:
    """The share of such files on which the check fires."""
    random = np.random.default_rng(zlib.crc32(f"{kind.check} {kind.words} {rows}".encode()))
    found = (" ".join(remarks(kind.draw(random, rows), kind.check)) for _ in range(runs))
    return sum(any(sign in text for sign in SIGNS[kind.check]) for text in found) / runs


def main(runs: int, checks: list[str]) -> None:
    print("| Check | Rows | File | False alarms | Caught |\n|---|---|---|---:|---:|")
    for kind in (kind for kind in KINDS if kind.check in (checks or SIGNS)):
        # A rate near 2% takes more runs to measure than one near 80%.
        digits, times = (1, runs) if kind.is_honest else (0, runs // 4)
        rates = " / ".join(f"{rate(kind, rows, times):.{digits}%}" for rows in kind.sizes)
        cells = [kind.check, " / ".join(f"{rows:,}" for rows in kind.sizes), kind.words]
        print(f"| {' | '.join([*cells, *([rates, ''] if kind.is_honest else ['', rates])])} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:])
