"""What a rule that was tuned under targets costs on new cases, beside the best rule that keeps them there.

    python benchmarks/constrained_regret.py [DRAWS] [CASES]

The best rule is the linear programme over the new cases, which knows their true chances. A tuned rule lands a little to
either side of a bound. So it is also set beside the best rule that lands where it does.
"""

import sys

import numpy as np
from constraint_problems import JOBS, Claims, as_options, least_expected_cost

import stakes


def regrets(job: str, draws: int, cases: int) -> np.ndarray:
    """Shape (2, draws): its cost over that of the best rule, minus one; within the bounds, and at its own rates."""
    cells, targets = JOBS[job]
    new = Claims.typical(cells)
    costs = new.expected_costs(new.columns["s"])
    usages = [new.usage(*target, new.columns["s"]) for target in targets]
    best, found = least_expected_cost(costs, usages, np.zeros(len(usages))), []
    for seed in range(draws):
        past = Claims.drawn(seed, cases, cells)
        policy = stakes.evaluate(past.columns, past.costs, actual="y", score="s", **as_options(targets)).policy
        given = new.given(policy)
        best_at_own_rates = least_expected_cost(costs, usages, [(usage * given).sum() for usage in usages])
        found.append((costs * given).sum() / np.array([best, best_at_own_rates]) - 1)
    return np.transpose(found)


def main(draws: int = 20, cases: int = 30_000) -> None:
    print("| Targets | Mean | Range | Within 1% | At its own rates, at most |\n|---|---:|---:|---:|---:|")
    for job in JOBS:
        within_bounds, at_own_rates = regrets(job, draws, cases)
        cells = (
            job.capitalize(),
            f"{within_bounds.mean():+.2%}",
            f"{within_bounds.min():+.1%} to {within_bounds.max():+.1%}",
            f"{(within_bounds <= 0.01).sum()} of {draws}",
            f"{at_own_rates.max():+.2%}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
