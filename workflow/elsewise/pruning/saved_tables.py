"""Reading back the tables that the workflow wrote."""

from pathlib import Path

import pandas as pd

_NAMES = ("task", "agent", "env", "default", "reduced", "description", "model", "claim", "measured")
_GUARD = r"^'(?=[=+\-@\t\r])"  # what keeps a spreadsheet from taking text for a formula


def read_saved(path: Path) -> pd.DataFrame:
    """Names stay text, also a task called `NA` or `007`."""
    table = pd.read_csv(path, dtype=dict.fromkeys(_NAMES, "string"), keep_default_na=False, na_values=[""])
    text = {
        name: column.fillna("").str.replace(_GUARD, "", regex=True).astype(str)
        for name, column in table.items()
        if pd.api.types.is_string_dtype(column)
    }
    return table.assign(**text).set_axis(table.columns.str.replace(_GUARD, "", regex=True), axis=1)
