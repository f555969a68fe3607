"""Problems that mix two to five options at random, on loans from a population that can be sampled afresh."""

import shlex
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

DAYS, A_DAY = 20, 150
ROWS = DAYS * A_DAY
VOLUME = 36_000
LOSS = 0.6
# By action, the cost of a bad loan and of a good one, each as a fixed part and a multiple of the amount.
TABLES = {
    "two actions": {"approve": ((500, 0), (0, 0)), "decline": ((0, 0), (90, 0))},
    "two actions and amounts": {"approve": ((0, LOSS), (0, 0)), "decline": ((20, 0), (60, 0.04))},
    "three actions": {"approve": ((600, 0), (0, 0)), "refer": ((130, 0), (35, 0)), "decline": ((0, 0), (150, 0))},
    "three actions and amounts": {
        "approve": ((0, LOSS), (0, 0)),
        "refer": ((30, 0.1), (30, 0)),
        "decline": ((0, 0), (0, 0.15)),
    },
}


def loans(seed, days=DAYS):
    random, rows = np.random.default_rng(seed), days * A_DAY
    region = random.choice(["north", "south", "west"], rows, p=[0.45, 0.35, 0.2])
    risk = random.normal(-2, 1.3, rows)
    chance = 1 / (1 + np.exp(-risk - 0.9 * (region == "south") + 0.6 * (region == "north")))
    rough = risk + random.normal(0, 1, rows)
    return pl.DataFrame(
        {
            "day": [date(2026, 1, 1) + timedelta(row // A_DAY) for row in range(rows)],
            "part": np.where(np.arange(rows) < rows // 2, "train", "test"),
            "region": region,
            "age": random.integers(17, 70, rows),
            "amount": random.lognormal(6.7, 0.7, rows).round(),
            "hours": random.choice([0.5, 1, 2.5], rows),
            "risk": 1 / (1 + np.exp(-risk)),
            "points": (600 - 40 * risk).round().astype(int),
            "rival": (1 / (1 + np.exp(-rough))).round(5),
            "today": np.where(rough > 0, "decline", "approve"),
            "outcome": np.where(random.random(rows) < chance, "bad", "good"),
        }
    )


@dataclass
class Problem:
    """`options` may hold `{places}`, a number of cases for the whole volume, which grows with the volume."""

    seed: int
    table: dict
    is_profit: bool
    unit: str | None
    score: str
    options: list = field(default_factory=list)
    drawn: list = field(default_factory=list)
    volume: int | None = None
    fixed_cost: int = 0
    overtime: int = 0
    pay: int = 0
    price: int = 0  # of the score, where a free and rougher rival comes before it

    @property
    def limited(self):
        return "refer" if "refer" in self.table else "decline"

    def write(self, times=1):
        """Writes the files, and returns the command. The volume and all that is stated for it are `times` as large."""
        loans(self.seed).write_csv("loans.csv")
        Path("costs.toml").write_text(self._costs_file(times))
        scores = ["--lower-is-positive" if self.score == "points" else "--score", self.score]
        places = (self.volume or ROWS) * times // 20
        options = [each.format(places=places) for each in self.options]
        options += ["--volume", str(self.volume * times)] if self.volume else []
        return shlex.join(
            [
                "evaluate",
                "loans.csv",
                *["--actual", "outcome", "--positive", "bad", "--costs", "costs.toml"],
                *scores,
                *options,
            ]
        )

    def _costs_file(self, times):
        lines = [f'unit = "{self.unit}"'] if self.unit else []
        lines += [f"fixed_cost.{self.score} = {self.fixed_cost * times}"] if self.fixed_cost else []
        if self.table["approve"][0][1]:
            lines += [f'parameters.loss = {{ value = {LOSS}, low = 0.3, high = 0.9, label = "share lost" }}']
        for action, cells in self.table.items():
            formulas = [
                f"{flat} + {'loss' if rate == LOSS else rate} * amount" if rate else flat for flat, rate in cells
            ]
            bad, good = (f"-({each})" if self.is_profit else each for each in formulas)
            lines += [f'{"profit" if self.is_profit else "cost"}.{action} = {{ bad = "{bad}", good = "{good}" }}']
        return "\n".join(lines) + "\n"

    def cost_of(self, cases):
        """By hand, what each case's `decision` costs, without overtime, pay or the fixed cost."""
        costs = np.zeros(len(cases))
        for action, cells in self.table.items():
            for outcome, (flat, rate) in zip(("bad", "good"), cells, strict=True):
                is_cell = ((cases["decision"] == action) & (cases["outcome"] == outcome)).to_numpy()
                costs += is_cell * (flat + rate * cases["amount"].to_numpy())
        return costs


def _choices(problem):
    """By name, the words that it adds to the command. Of those whose names start alike, a problem has one at most."""
    limited, cutoff = problem.limited, "640" if problem.score == "points" else "0.3"
    daily = ["--capacity", f"{limited}=8", "--per", "day"]
    choices = {
        "limit: a day": daily,
        "limit: in all": ["--capacity", f"{limited}={{places}}"],
        "limit: a share": ["--capacity", f"{limited}=7%"],
        "limit: overtime": [*daily, "--overtime", f"{limited}=25"],
        "limit: on arrival": [*daily, "--realtime"],
        "limit: a budget": ["--budget", f"{limited}=18", "--spend", "hours", "--per", "day"],
        "limit: a team": ["--staff", f"{limited}=4:100", "--per", "day"],
        "target: a floor": ["--min-sensitivity", "85%"],
        "target: a share": ["--max-share", "decline=12%"],
        "target: a bad rate": ["--max-positive-rate", "approve=9%"],
        "target: assured": ["--min-share", "approve=80%", "--assure", "90%"],
        "judging: a split": ["--split", "part"],
        "judging: by date": ["--test-from", "day=2026-01-11"],
        "rule: stated": ["--threshold", cutoff, "--choose", f"{problem.score} stated @ {cutoff}"],
        "rule: by eye": ["--by-eye", cutoff, "--choose", f"{problem.score} stated @ {cutoff}"],
        "rule: tuned": ["--choose", f"{problem.score} tuned"],
        "rule: a rival": ["--score", "rival"],
        "rule: the rival": ["--score", "rival", "--choose", "rival"],
        "knock-out": ["--force", "decline if age < 18"],
        "segments": ["--tune-by", "region"],
        "groups": ["--by", "region"],
        "today": ["--decision", "today", "--current", "today"],
        "volume": [],
        "fixed cost": [],
    }
    if "refer" in problem.table:  # One threshold cannot tell three actions apart.
        del choices["rule: stated"], choices["rule: by eye"]
        choices["limit: two"] = [*daily, "--capacity", "decline=25"]
    return choices


def _add_a_second_score(problem, random):
    problem.options += ["--score", "rival", "--combine"]
    if random.random() < 0.75:
        problem.price = 3
        is_ranked = any(name.startswith("limit") for name in problem.drawn) and "--realtime" not in problem.options
        problem.options += ["--price", f"{problem.score}=3", *["--realtime"] * is_ranked]


def drawn(seed):
    random = np.random.default_rng([seed, 1])
    problem = Problem(
        seed,
        table=list(TABLES.values())[seed % len(TABLES)],
        is_profit=random.random() < 0.25,
        unit="EUR" if random.random() < 0.7 else None,
        score="points" if random.random() < 0.25 else "risk",
    )
    choices, wanted = _choices(problem), random.integers(2, 6)
    for name in map(str, random.permutation(list(choices))):
        is_free = not any(each.partition(":")[0] == name.partition(":")[0] for each in problem.drawn)
        if is_free and len(problem.drawn) < wanted:
            problem.drawn.append(name)
            problem.options += choices[name]
    problem.volume = VOLUME if "volume" in problem.drawn else None
    problem.fixed_cost = 9_000 * ("fixed cost" in problem.drawn)
    problem.overtime = 25 * ("limit: overtime" in problem.drawn)
    problem.pay = 100 * ("limit: a team" in problem.drawn)
    if seed % 3 == 2 and not any(name.startswith("rule") for name in problem.drawn):
        _add_a_second_score(problem, random)
    return problem
