"""`elsewise fairness`: compare fair predictors on a table."""

import argparse
import csv
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elsewise.fairness.comparison import Comparison

LEGEND = """\
UF is linear in the features, and CF in what twins share. LCF is LookaheadFairRegressor's default form, and
'LCF paper' the paper's. AFCE is the gap after people respond, and UIR the share of it that closes.
'η/2' and '2η' are AFCE if people respond half or twice as much. 'score gap' is how far apart twins' scores are.
'move' is how far people are assumed to move, in scales: if that is implausible, so is η."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA.csv", help="a table with a row for each person")
    add("--sensitive", required=True, type=_names, metavar="COL", help="the group; with a,b each combination is one")
    add("--outcome", required=True, metavar="COL", help="the numeric column to predict")
    add("--features", type=_names, metavar="a,b", help="default: every other column")
    add("--eta", type=float, default=10.0, metavar="X", help="how strongly people respond to a score (default: 10)")
    add("--immutable", type=_names, default=[], metavar="a,b", help="numeric features that people can't change")
    add("--categorical", type=_names, default=[], metavar="a,b", help="features whose numbers are codes, not amounts")
    add("--scales", type=_scales, metavar="a=1,b=2", help="units of movement (default: deviation within groups)")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    from elsewise.fairness.comparison import compare_file

    result = compare_file(
        arguments.data,
        arguments.sensitive,
        arguments.outcome,
        arguments.eta,
        arguments.features,
        arguments.categorical,
        arguments.immutable,
        arguments.scales,
    )
    if arguments.json:
        print(json.dumps({**vars(result), "methods": result.methods.to_dict("records")}, indent=2))
    else:
        print(_as_text(result))


def _as_text(result: "Comparison") -> str:
    from tabulate import tabulate

    gap = result.methods["gap"].iloc[0]

    def distance(value: float) -> str:
        return f"{value:.3g}" if value > 1e-6 * gap else "0"

    rows = [
        [
            row.method,
            f"{row.mse:.4g} ± {row.mse_sd:.2g}",
            distance(row.afce),
            f"{round(row.uir, 2) + 0:.0%}",
            *map(distance, (row.afce_half_eta, row.afce_double_eta, row.score_gap)),
            f"{row.movement:.2g}",
        ]
        for row in result.methods.itertuples()
    ]
    groups = ", ".join(f"{label!r} {size:,}" for label, size in result.groups.items())
    sections = [
        f"All {result.rows:,} rows are used. Groups: {groups}.\n"
        f"Twins' outcomes differ by {gap:.3g} on average today. After one round, under the fitted model:",
        tabulate(rows, ["method", "test MSE", "AFCE", "UIR", "η/2", "2η", "score gap", "move"], disable_numparse=True),
        LEGEND,
    ]
    for title, lines in (("Assumed", result.assumptions), ("Warnings", result.warnings)):
        if lines:
            items = (textwrap.fill(line, 112, initial_indent="- ", subsequent_indent="  ") for line in lines)
            sections.append("\n".join([f"{title}:", *items]))
    return "\n\n".join(sections)


def _names(text: str) -> list[str]:
    names = [name.strip() for row in csv.reader([text], skipinitialspace=True) for name in row if name.strip()]
    if not names:
        raise argparse.ArgumentTypeError("name at least one column")
    return names


def _scales(text: str) -> dict[str, float]:
    try:
        return {name.strip(): float(scale) for name, scale in (pair.rsplit("=", 1) for pair in _names(text))}
    except ValueError:
        raise argparse.ArgumentTypeError(f"write scales as name=number,name=number, not {text!r}") from None
