"""One job of the workflow, as the scheduler hands it to the process that runs it."""

from dataclasses import dataclass, field
from functools import cached_property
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
    results: str
    download: bool = False
    origins: dict[str, str] = field(default_factory=dict)
    """For each input that is a download, a checksum of the settings that fetch it."""

    @cached_property
    def input_paths(self) -> dict[str, str]:
        """Every input under a label that stays true when the results, the package or the user's files move."""
        paths: dict[str, str] = {}
        for name, value in self.inputs.items():
            for path in [value] if isinstance(value, str) else value:
                inside = path.startswith(f"{self.results}/")
                label = f"{name}: {path.removeprefix(f'{self.results}/') if inside else Path(path).name}"
                paths[f"{len(paths)} {label}" if label in paths else label] = path
        return paths

    def is_absent_download(self) -> bool:
        return self.download and not any(Path(path).exists() for path in self.outputs.values())

    @property
    def receipt_path(self) -> Path:
        return receipt_beside(Path(next(iter(self.outputs.values()))))


def receipt_beside(first_output: Path) -> Path:
    return first_output.parent / ".receipts" / f"{first_output.name}.json"
