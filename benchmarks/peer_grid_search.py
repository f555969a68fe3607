"""What an analyst would write for two scores: try every band of the first, and every cutoff of the second inside it.

As a script it takes a Parquet file and a price, and prints the cost per case of the best rule by five-fold
cross-validation. It adds the cases up once on the grid, so it is far quicker than a loop over the rules.
"""

import sys
from typing import NamedTuple

import numpy as np

STEPS, FOLDS = 50, 5
LOSS, MARGIN = 0.6, 0.12


class BandAndCutoff(NamedTuple):
    """Approves below `low` of the first score and declines from `high`.

    Between them, declines from a second of `cut`.
    """

    low: float
    high: float
    cut: float

    def decide(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which cases buy the second score, and which are declined."""
        buys = (first >= self.low) & (first < self.high)
        return buys, np.where(buys, second >= self.cut, first >= self.high)


def cost_of_declining(is_bad: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Return what each case costs more if it is declined than if it is approved."""
    return np.where(is_bad, -LOSS, MARGIN) * amounts


def search(first: np.ndarray, second: np.ndarray, extra: np.ndarray, price: float) -> BandAndCutoff:
    """Return the cheapest rule on these cases. `extra` is from `cost_of_declining`."""
    edges = [np.array([-np.inf, *np.quantile(x, np.arange(1, STEPS) / STEPS), np.inf]) for x in (first, second)]
    rows, columns = (np.searchsorted(own, x, "right") - 1 for own, x in zip(edges, (first, second), strict=True))
    by_cell = np.bincount(rows * (STEPS + 1) + columns, extra, STEPS * (STEPS + 1)).reshape(STEPS, -1)
    inside = by_cell[:, ::-1].cumsum(axis=1)[:, ::-1] + price * np.bincount(rows, minlength=STEPS)[:, None]
    below = np.vstack([np.zeros(STEPS + 1), inside.cumsum(axis=0)])
    above = np.append(by_cell.sum(axis=1)[::-1].cumsum()[::-1], 0)
    costs = below[None] - below[:, None] + above[None, :, None]
    costs[np.tril_indices(STEPS + 1, -1)] = np.inf
    low, high, cut = np.unravel_index(costs.argmin(), costs.shape)
    return BandAndCutoff(edges[0][low], edges[0][high], edges[1][cut])


def main(path: str, price: float) -> None:
    import pandas as pd
    from sklearn.model_selection import StratifiedKFold

    cases = pd.read_parquet(path)
    first, second, is_bad, amounts = (cases[name].to_numpy() for name in ("first", "second", "bad", "amount"))
    extra, total = cost_of_declining(is_bad, amounts), LOSS * amounts[is_bad].sum()
    for tuning, judged in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(first, is_bad):
        buys, declines = search(first[tuning], second[tuning], extra[tuning], price).decide(
            first[judged], second[judged]
        )
        total += extra[judged] @ declines + price * buys.sum()
    print(total / len(cases), search(first, second, extra, price))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
