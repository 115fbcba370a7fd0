"""One job of the workflow, as the scheduler hands it to the process that runs it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Order:
    name: str
    """The rule, and the values of its wildcards."""
    stage: str
    params: dict[str, Any]
    inputs: dict[str, str | list[str]]
    outputs: dict[str, str]
    download: bool = False
    origins: dict[str, str] = field(default_factory=dict)
    """For each input that is a download, a checksum of the settings that fetch it."""

    @property
    def input_paths(self) -> dict[str, str]:
        """Every input under a label that holds no folder, so that receipts stay true when files move."""
        paths = {}
        for name, value in self.inputs.items():
            if isinstance(value, str):
                paths[f"{name}: {Path(value).name}"] = value
            else:
                paths |= {f"{name}[{number}]: {Path(path).name}": path for number, path in enumerate(value)}
        return paths

    @property
    def receipt_path(self) -> Path:
        first = Path(next(iter(self.outputs.values())))
        return first.parent / ".receipts" / f"{first.name}.json"
