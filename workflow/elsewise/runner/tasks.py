"""A task's entry in the config, as the files that it names and the jobs that it splits into.

This runs at every start of the workflow, so it imports nothing of the engine.
"""

import re
from pathlib import Path
from typing import Any

from elsewise.errors import InputError
from elsewise.runner.modules import PACKAGE
from elsewise.runner.schema import not_among

Entry = dict[str, Any]

BUNDLED = PACKAGE / "agents/bundled"
_BESIDE_A_MODEL = ("config.yml", "args.yml", "env_kwargs.yml", "*[nN]ormalize*.pkl")


def chosen(entry: Entry, *keys: str) -> Entry:
    """Those of the keys that the entry sets. Null stands for the default."""
    return {key: entry[key] for key in keys if entry.get(key) is not None}


def is_from_hub(entry: Entry) -> bool:
    return entry["agent"].startswith("hf:")


def is_stored(entry: Entry) -> bool:
    """Whether results/ holds the agent. Python code can't be stored, and a download must never be pushed."""
    return not is_from_hub(entry) and not python_files(entry["agent"])


def python_files(setting: Any) -> list[Path]:
    """The file in `file.py:name`, if the setting has that form."""
    found = isinstance(setting, str) and re.fullmatch(r"(.+\.py)(:\w*)?", setting)
    return [Path(found[1]).expanduser()] if found else []


def bundled_names() -> list[str]:
    return sorted(folder.name for folder in BUNDLED.iterdir() if folder.is_dir())


def agent_files(task: str, entry: Entry) -> list[Path]:
    """Every file that loading a bundled or local agent may read."""
    agent, bundled = entry["agent"], bundled_names()
    if agent in bundled:
        return [BUNDLED / agent]
    if code := python_files(agent):
        return code
    path = Path(agent).expanduser()
    found = [each for each in (path, Path(f"{path}.zip")) if each.exists()]
    if not found:
        forms = [*bundled, "a zip", "an RL Zoo folder", "hf:OWNER/REPO", "file.py:name"]
        raise InputError(
            f"bad config: tasks.{task}.agent is {agent!r}, and no such file exists{not_among(agent, forms)}"
        )
    for model in [each for each in found if each.is_file()]:
        # A checkpoint shares the settings of its run, which RL Zoo keeps one folder down.
        folders = [model.parent, model.with_suffix(""), *(args.parent for args in model.parent.glob("*/args.yml"))]
        found += sorted({file for folder in folders for pattern in _BESIDE_A_MODEL for file in folder.glob(pattern)})
    return found


def other_files(entry: Entry) -> list[Path]:
    """The files that every job of the task depends on, besides the agent's."""
    return [*python_files(entry.get("abstraction")), *(Path(name).expanduser() for name in entry.get("files", []))]


def batches(entry: Entry) -> dict[str, list[int]]:
    """The repeats that share a job, by a name for each such batch."""
    repeats = list(range(entry["repeats"]))
    return {str(repeat): [repeat] for repeat in repeats} if entry["job_per_repeat"] else {"all": repeats}


def shards(entry: Entry) -> list[tuple[int, int | None]]:
    """Where each shard of the suite starts and stops. One whose size the pilot chooses is short, and is not split."""
    episodes, size = entry.get("episodes"), entry["shard_episodes"]
    return [(start, min(start + size, episodes)) for start in range(0, episodes, size)] if episodes else [(0, None)]
