"""Draws the manual's charts. Run it in a folder where `stakes demo .` has written the simulated claims."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import stakes


def draw(name: str, chart: Callable[..., object], costs: stakes.Costs, **options: Any) -> None:
    result = stakes.evaluate("claims.csv", costs, actual="outcome", positive="fraud", split="split", **options)
    figure, axes = plt.subplots(figsize=(6.8, 4.5), layout="constrained")
    chart(result, ax=axes)
    figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=100)
    plt.close(figure)


def main() -> None:
    constant, by_amount = stakes.Costs.binary(fp=85, fn=500), stakes.Costs.load("costs.toml")
    draw("threshold-cost", stakes.plot.threshold_cost, constant, score="new_model")
    draw("calibration", stakes.plot.calibration, constant, score=["old_model", "new_model"])
    draw("rule-map", stakes.plot.rule_map, by_amount, score="new_model", capacity=15, per="day")
    draw("capacity", stakes.plot.capacity, by_amount, score="new_model", capacity=15, per="day")
    draw("break-even", stakes.plot.break_even, by_amount, score="old_model", vary="recovered")


if __name__ == "__main__":
    main()
