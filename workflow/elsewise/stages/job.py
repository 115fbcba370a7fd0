"""What a stage is given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    params: dict[str, Any] = field(default_factory=dict)
    """The job's slice of the config, as JSON would hold it."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """A Path or a list of Paths for each name."""
    outputs: dict[str, Path] = field(default_factory=dict)
    """Where to write: temporary names with the final suffix, which the runner renames if the stage succeeds."""
    threads: int = 1
    """How many cores the stage may use. Its outputs must not depend on this."""
