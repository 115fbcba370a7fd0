"""Figures of what the rankings say about single states, from the tables in results/ranking/."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from elsewise.report.curve_figures import Tables, legend_below, panels, rows_of

_TILES = {"wall": "0.55", "goal": "#009e73", "lava": "#56b4e9"}
_CORNERS = np.array([(0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)])  # side d joins corners d and d + 1
_FAVOURITES = ("adaptive", "tarantula", "frequency")


def _favourites(methods: list[str], count: int) -> list[str]:
    return sorted(methods, key=lambda name: (*_FAVOURITES, name).index(name))[:count]


def _say(figure: Figure, text: str) -> None:
    figure.set_size_inches(7, 0.6)
    figure.text(0.5, 0.5, text, ha="center", va="center")


def agreement(figure: Figure, tables: Tables, tasks: list[str]) -> None:
    for axes, task in zip(panels(figure, len(tasks), 2, 3.7, 0), tasks, strict=True):
        pairs = rows_of(tables["agreement"], task)
        names = list(dict.fromkeys(pairs["first"]))
        if not names:
            continue
        spearman, overlap = (
            pairs.pivot(index="first", columns="second", values=column).loc[names, names]
            for column in ("spearman", "top_overlap")
        )
        cells = 100 * spearman.where(np.tri(len(names), dtype=bool), overlap).mask(np.eye(len(names), dtype=bool))
        style = {"cmap": "vlag", "vmin": -100, "vmax": 100, "cbar": False, "square": True, "linewidths": 0.5}
        text = {"annot": cells.round() + 0, "fmt": ".0f", "annot_kws": {"size": min(9, 75 / len(names))}}
        sns.heatmap(cells, ax=axes, xticklabels=False, yticklabels=False, **style, **text)
        middles = np.arange(len(names)) + 0.5
        axes.set_xticks(middles, names, rotation=50, ha="right", rotation_mode="anchor")
        axes.set_yticks(middles, names)
        axes.set(title=task, xlabel="rank correlation (below), top 5% overlap (above)", ylabel="")
        axes.xaxis.label.set_fontsize(7)
        axes.tick_params(length=0, labelsize=6.5)


def cartpole(figure: Figure, tables: Tables, tasks: list[str]) -> None:
    agents = dict(zip(("good", "weak"), (rows_of(tables["scores_by_size"], task) for task in tasks), strict=True))
    methods = _favourites(sorted(set(agents["good"]["method"]) & set(agents["weak"]["method"])), 2)
    features = list(dict.fromkeys(agents["good"]["feature"]))
    if not methods:
        return _say(figure, "Too few states to set scores against state variables.")
    grid = panels(figure, len(methods) * len(features), len(features), 1.8, sharex="col", sharey="row")
    for place, axes in enumerate(grid):
        method, feature = methods[place // len(features)], features[place % len(features)]
        for (agent, table), colour in zip(agents.items(), ("C0", "C3"), strict=True):
            rows = table[(table["method"] == method) & (table["feature"] == feature)]
            low, high = (rows["score"] + sign * 1.96 * rows["score_se"] for sign in (-1, 1))
            axes.plot(rows["size"], rows["score"], "o-", color=colour, markersize=2.5, label=f"{agent} agent")
            axes.fill_between(rows["size"], low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel=f"|{feature}|", ylabel=f"{method} score")
        axes.label_outer()
    return legend_below(figure)


def layout(figure: Figure, tables: Tables, tasks: list[str]) -> None:
    table = tables[f"layout_{tasks[0]}"]
    ranks = table.filter(regex="^rank_").rename(columns=lambda name: name.removeprefix("rank_"))
    if ranks.isna().all(axis=None):
        return _say(figure, f"{tasks[0]}: its states don't follow from a square and a direction.")
    methods = _favourites(list(ranks.columns), 3)
    norm = LogNorm(1, max(10, ranks[methods].max(axis=None)))
    grid = panels(figure, len(methods), 3, 2.3)
    for axes, method in zip(grid, methods, strict=True):
        triangles = _draw_layout(axes, table, ranks[method], norm)
        axes.set_title(method)
    figure.colorbar(triangles, ax=grid, label="rank", format="{x:,.0f}", shrink=0.85, pad=0.02).ax.invert_yaxis()
    tiles = [Patch(color=_TILES.get(tile, "0.3"), label=tile) for tile in sorted(set(table["tile"]) - {"floor"})]
    figure.legend(handles=[*tiles, *grid[0].get_lines()], loc="outside lower center", ncols=6)
    figure.suptitle(tasks[0], x=0.01, ha="left", size="medium")
    return None


def _draw_layout(axes: Axes, table: pd.DataFrame, ranks: pd.Series, norm: LogNorm) -> PolyCollection:
    floor = table["tile"] == "floor"
    centres, sides = table.loc[floor, ["x", "y"]].to_numpy(), table.loc[floor, "direction"].to_numpy()
    corners = np.stack([centres, centres + _CORNERS[sides], centres + _CORNERS[(sides + 1) % 4]], axis=1)
    colours = colormaps["YlOrRd_r"].with_extremes(bad="white")
    triangles = PolyCollection(list(corners), array=ranks[floor], cmap=colours, norm=norm)
    triangles.set(edgecolor="0.85", linewidth=0.2)
    blocks = table[~floor & (table["direction"] == 0)]
    squares = blocks[["x", "y"]].to_numpy()[:, None] + _CORNERS
    axes.add_collection(triangles)
    axes.add_collection(PolyCollection(list(squares), color=[_TILES.get(tile, "0.3") for tile in blocks["tile"]]))
    path = table.dropna(subset="path_step").sort_values("path_step")
    axes.plot(path["x"], path["y"], color="#0b3c6b", linewidth=0.9, marker="o", markevery=[0], label="policy's path")
    axes.set(xlim=(-0.5, table["x"].max() + 0.5), ylim=(table["y"].max() + 0.5, -0.5), aspect="equal")
    axes.set_axis_off()
    return triangles
