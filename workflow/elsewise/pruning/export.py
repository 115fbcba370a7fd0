"""A result as a folder of files."""

import json
from pathlib import Path

import pandas as pd

from elsewise.files import as_text
from elsewise.pruning.result import Result

FORMAT_VERSION = 1


def write_result(result: Result, folder: Path) -> None:
    """The tables, and the settings that made them."""
    for name in ("summary", "states", "curves", "clusters"):
        if not (table := getattr(result, name)).empty:
            write_table(table, folder / f"{name}.csv")
    settings = {"format_version": FORMAT_VERSION, "seed": result.seed, "facts": result.facts}
    (folder / "result.json").write_text(json.dumps(settings | {"task": result.task.spec()}) + "\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """As CSV in which text, such as a user's feature name, can't be taken for a formula."""
    text = {name: column.map(as_text) for name, column in table.items() if pd.api.types.is_string_dtype(column)}
    table.assign(**text).rename(columns=as_text).to_csv(path, index=False, lineterminator="\n")
