"""The runner's own files in the working directory. None of them is needed to judge a result."""

import fcntl
import json
import os
import shutil
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from elsewise.files import replacing
from elsewise.runner.checksums import checksum_of_value
from elsewise.runner.order import Order

FOLDER = Path(".snakemake/elsewise")
ALARM = FOLDER / "receipt-does-not-hold"
"""Written anew at each start. As an input, it makes Snakemake run a job."""


def start(orders: Iterable[Order]) -> None:
    """Join the runs in this folder. If there is no other, clear away what a killed one left."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    # The system drops this lock when the process ends, however it ends. Snakemake's own lock outlives a kill.
    lock = os.open(FOLDER / "running", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        pass
    else:
        _clear_leftovers({folder for order in orders for folder in _folders_written_by(order)})
    fcntl.flock(lock, fcntl.LOCK_SH)
    with replacing(ALARM) as draft:
        draft.write_text(f"{time.time_ns()}\n")


def backdate(order: Order) -> None:
    """Make a due job's outputs older than the alarm, whatever clock dated them."""
    alarm = ALARM.stat().st_mtime
    for output in map(Path, order.outputs.values()):
        for path in (output, output / ".snakemake_timestamp"):
            if path.exists() and path.stat().st_mtime > alarm - 2:
                os.utime(path, (alarm - 2, alarm - 2))


def is_from_the_future(path: str) -> bool:
    return Path(path).exists() and Path(path).stat().st_mtime > ALARM.stat().st_mtime


def order_file(order: Order) -> str:
    return note(json.dumps(asdict(order)), ".json")


def note(text: str, suffix: str) -> str:
    """A file with that text, named by its contents so that runs with other configs don't disturb it."""
    path = FOLDER / "notes" / f"{checksum_of_value(text)[:20]}{suffix}"
    if not path.exists():
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return str(path)


def _folders_written_by(order: Order) -> set[Path]:
    return {order.receipt_path.parent, *(Path(path).parent for path in order.outputs.values())}


def _clear_leftovers(folders: set[Path]) -> None:
    drafts = [draft for folder in folders for draft in folder.glob(".draft-*")]
    # Snakemake's marks of incomplete jobs go too: receipts already tell which were cut short.
    marks = [path for kind in ("locks", "incomplete", "elsewise/notes") for path in Path(".snakemake", kind).glob("*")]
    for path in (*marks, *drafts):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
