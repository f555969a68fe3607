"""Cost against threshold, for a curve from `sweep`."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from stakes.core.costs import CostTable
from stakes.core.numbers import figure
from stakes.render.charts.style import BLUE, MUTED, Chart, dot, in_unit, label_axes, legend, on_axes
from stakes.render.document import Voice


def sweep_chart(
    thresholds: NDArray[np.floating],
    total_costs: NDArray[np.floating],
    best_threshold: float | None,
    best_cost: float,
    costs: CostTable,
    ax: Axes | None = None,
) -> Axes:
    """`thresholds` ascend. `total_costs` has one more entry, for flagging nobody."""
    voice = Voice(costs)
    values = -total_costs if costs.profit else total_costs

    def draw(ax: Axes) -> None:
        entries: list[tuple[Artist, str]] = [
            (ax.plot(thresholds, values[:-1], color=BLUE, linewidth=1.7)[0], "At each threshold"),
            (ax.axhline(values[0], color=MUTED, linewidth=1, linestyle="--"), "Flag all"),
            (ax.axhline(values[-1], color=MUTED, linewidth=1, linestyle=":"), "Flag none"),
        ]
        if best_threshold is not None:
            entries.append((dot(ax, best_threshold, float(voice.signed(best_cost))), "Best on these cases"))
        label_axes(ax, "Threshold", in_unit(f"Total {voice.noun}", costs))
        legend(ax, entries)

    where = "with nobody flagged" if best_threshold is None else f"at a threshold of {figure(best_threshold, 6)}"
    title = f"{voice.either('Cost is least', 'Profit is greatest')} {where}: {voice.money(voice.signed(best_cost))}"
    return on_axes(Chart(title, "", draw), ax)
