"""Checksums of files, folders and settings."""

import hashlib
import json
from pathlib import Path
from typing import Any


def checksum(path: Path) -> str | None:
    """The SHA-256 of a file, or of a folder's names and files (hidden ones aside). None if nothing is there."""
    if path.is_dir():
        entries = (each for each in path.iterdir() if not each.name.startswith((".", "__pycache__")))
        return checksum_of_value({each.name: checksum(each) for each in entries})
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def checksum_of_value(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
