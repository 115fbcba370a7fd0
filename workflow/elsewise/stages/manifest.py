"""What a run was made from and what it made: config, seeds, versions and checksums."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from elsewise.runner.checksums import checksum
from elsewise.runner.order import receipt_beside
from elsewise.runner.receipts import Receipt, without_folders
from elsewise.stages.job import Job

FORMAT = 1


def run(job: Job) -> None:
    folder = job.outputs["manifest"].parent
    # Versions come from the receipts, since pulled results were made with other people's libraries.
    versions: dict[str, set[str]] = defaultdict(set, {name: {version(name)} for name in ("elsewise", "snakemake")})
    modules: dict[str, str] = {}
    sources: dict[str, str] = {}  # by checksum, since two agents may share a name
    checksums = {path.relative_to(folder).as_posix(): checksum(path) for path in job.inputs["results"]}
    for path in job.inputs["results"]:
        if receipt := Receipt.read(receipt_beside(path)):
            modules |= receipt.modules
            for library, number in receipt.versions.items():
                versions[library].add(number)
            for label, value in receipt.inputs.items():
                if (name := label.partition(": ")[2]) not in checksums:
                    sources[str(value)] = name
    manifest = {
        "format": FORMAT,
        "config": without_folders(job.params["config"]),
        "seeds": dict(_seeds(job.params["config"])),
        "versions": {library: ", ".join(sorted(numbers)) for library, numbers in versions.items()},
        "modules": modules,
        "sources": sources,
        "checksums": checksums,
    }
    job.outputs["manifest"].write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n")


def _seeds(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if key == "seed":
            yield f"{prefix}{key}", value
        elif isinstance(value, dict):
            yield from _seeds(value, f"{prefix}{key}.")
