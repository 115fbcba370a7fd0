"""A receipt says what a job's outputs were made from. While it holds, the job is not run again."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from elsewise.files import replacing
from elsewise.runner.order import Order

FORMAT = 1


@dataclass
class Receipt:
    stage: str
    params: dict[str, Any]
    modules: dict[str, str]
    own_code: dict[str, str | None]
    inputs: dict[str, str | None]
    origins: dict[str, str]
    outputs: dict[str, str | None]
    versions: dict[str, str]
    """Recorded, never compared."""
    format: int = FORMAT

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Receipt | None":
        """None for a receipt that is missing, damaged or of another format: its job is simply due."""
        try:
            receipt = cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return receipt if receipt.format == FORMAT else None


def without_folders(value: Any) -> Any:
    """Settings with each absolute path cut to its last name. What such a file holds is an input, and counts as one."""
    if isinstance(value, dict):
        return {key: without_folders(part) for key, part in value.items()}
    if isinstance(value, list):
        return [without_folders(part) for part in value]
    return Path(value).name if isinstance(value, str) and value.startswith("/") else value


def broken_terms(
    order: Order, modules: dict[str, str], checksum: Callable[[str], str | None], unsettled: set[str]
) -> Iterator[str]:
    """Each way in which the job's receipt does not hold, in words.

    `unsettled` are inputs whose present contents say nothing: they are about to be made again, or are absent downloads.
    """
    receipt = Receipt.read(order.receipt_path)
    if receipt is None:
        made = any(Path(path).exists() for path in order.outputs.values())
        yield "its outputs have no receipt" if made else "it has not run yet"
        return
    yield from _changed_settings(receipt.params, without_folders(order.params))
    if receipt.stage != order.stage:
        yield f"its stage changed from {receipt.stage} to {order.stage}"
    if not order.download:
        yield from (f"module {path} changed" for path, old in receipt.modules.items() if modules.get(path) != old)
        yield from (f"your module {path} changed" for path, old in receipt.own_code.items() if checksum(path) != old)
    inputs = order.input_paths
    yield from (f"it no longer reads {label.partition(': ')[2]}" for label in receipt.inputs if label not in inputs)
    if receipt.inputs.keys() == inputs.keys() and list(receipt.inputs) != list(inputs):
        yield "the order of its inputs changed"
    for label, path in inputs.items():
        if label not in receipt.inputs:
            yield f"input {path} is new"
        elif receipt.origins.get(label) != order.origins.get(label):
            yield f"the source of {path} changed"
        elif path not in unsettled and checksum(path) != receipt.inputs[label]:
            yield f"input {path} changed"
    for name, path in order.outputs.items():
        if checksum(path) is None:
            yield f"output {path} is missing"
        elif checksum(path) != receipt.outputs.get(name):
            yield f"output {path} was edited"


def _changed_settings(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key in sorted(old.keys() | new.keys()):
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from _changed_settings(old[key], new[key], f"{prefix}{key}.")
        elif key not in old or key not in new or old[key] != new[key]:
            before, after = (
                json.dumps(side[key], ensure_ascii=False) if key in side else "unset" for side in (old, new)
            )
            if before != after:  # NaN differs from itself
                yield f"setting {prefix}{key} changed from {before} to {after}"
