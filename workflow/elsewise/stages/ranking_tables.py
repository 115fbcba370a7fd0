"""Every task's surveys and sweeps, gathered into the tables that people and the report read."""

from pathlib import Path

import pandas as pd

from elsewise.pruning.export import write_table
from elsewise.pruning.summary import summarise
from elsewise.ranking.ranking import Ranking
from elsewise.ranking.state_table import state_table
from elsewise.stages.job import Job

CLUSTER_COLUMNS = ["repeat", "method", "cluster", "state", "score"]


def run(job: Job) -> None:
    facts, swept = [], []
    for task in job.params["tasks"]:
        name = task["name"]
        surveys, sweeps = job.inputs[f"{name} surveys"], job.inputs[f"{name} sweeps"]
        facts.append(_joined(surveys, "facts").assign(task=name, reduced=task["note"]))
        swept.append(_joined(sweeps, "curves").assign(task=name))
        write_table(state_table(_joined(surveys, "states"), _rankings(sweeps)), job.outputs[f"{name} states"])
        if path := job.outputs.get(f"{name} clusters"):
            write_table(_joined(sweeps, "clusters").reindex(columns=CLUSTER_COLUMNS), path)

    points = pd.concat(swept, ignore_index=True)
    is_full, has_budgets = points.pop("is_full"), points.pop("has_budgets")
    curves = _led_by(points[is_full].drop(columns="budget"), "task", "repeat")
    budget_curves = _led_by(points[has_budgets], "task", "repeat", "budget")
    tables = {
        "tasks": _led_by(pd.concat(facts, ignore_index=True), "task", "repeat"),
        "curves": curves,
        "summary": summarise(curves, by=["task", "repeat"]),
        "budget_curves": budget_curves,
        "budgets": summarise(budget_curves, by=["task", "repeat", "budget"]),
    }
    for name, table in tables.items():
        write_table(table, job.outputs[name])


def _joined(folders: list[Path], table: str) -> pd.DataFrame:
    """From those of the folders that have it."""
    paths = [path for folder in folders if (path := folder / f"{table}.parquet").exists()]
    return pd.concat([pd.read_parquet(path) for path in paths] or [pd.DataFrame()], ignore_index=True)


def _rankings(sweeps: list[Path]) -> dict[str, Ranking]:
    """Of the first repeat, by method, with `adaptive` first."""
    first = [folder for folder in sweeps if (folder / "ranking.parquet").exists()]
    first.sort(key=lambda folder: folder.name != "adaptive")
    return {folder.name: Ranking(pd.read_parquet(folder / "ranking.parquet"), episodes_spent=0) for folder in first}


def _led_by(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table[[*columns, *(name for name in table if name not in columns)]]
