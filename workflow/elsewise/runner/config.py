"""The workflow's config: the defaults, with the user's files laid over them, checked before any job starts."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from elsewise.errors import InputError
from elsewise.runner.schema import Schema, as_meant, faults, not_among, read_schema, spelled_as
from elsewise.runner.tasks import bundled_names
from elsewise.yaml_files import read_yaml

DEFAULTS = Path("config/config.yaml")
SUBJECTS = ("ranking", "harm", "fairness")


def load_config(root: Path, overlays: Iterable[Path] = (), typed: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """`root` holds the Snakefile. `typed` is what was given as `--config KEY=VALUE`.

    In the result, `run` lists the subjects that run and `tasks` holds only the tasks that run, each filled in
    from `ranking`.
    """
    schema = read_schema(root / "workflow/schemas/config.schema.yaml")
    config = _read(root / DEFAULTS, schema)
    if DEFAULTS.exists() and not DEFAULTS.samefile(root / DEFAULTS):
        own = _read(DEFAULTS, schema)
        if "tasks" in own:  # deleting a task from one's own copy of the defaults should drop it
            config["tasks"] = {}
        config = merged(config, own)
    for path in overlays:
        config = merged(config, _read(path, schema))
    config = merged(config, as_meant(dict(typed or {}), schema))
    if isinstance(config.get("tasks"), dict):
        config["tasks"] = {name: task for name, task in config["tasks"].items() if not _is_off(task)}
    if found := faults(config, schema):
        raise InputError("bad config: " + "\n  and ".join(found))
    return _selected(config)


def merged(base: dict[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, and any other value replaces the one below it."""
    result = dict(base)
    for key, value in overlay.items():
        if not isinstance(base.get(key), dict):
            result[key] = value
        elif value is not None:  # a heading whose lines are all commented out
            result[key] = merged(base[key], value) if isinstance(value, Mapping) else value
    return result


def _is_off(task: Any) -> bool:
    return str(task).lower() in ("false", "no", "off")


def _read(path: Path, schema: Schema) -> dict[str, Any]:
    content = read_yaml(path)
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold `key: value` lines, with a space after each colon")
    try:
        return as_meant(content or {}, schema)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _selected(config: dict[str, Any]) -> dict[str, Any]:
    tasks = config.get("tasks", {})
    allowed = [*SUBJECTS, *tasks]
    typed = config.get("run") or SUBJECTS
    words = typed.split(",") if isinstance(typed, str) else typed
    run = [spelled_as(word, allowed) for word in words]
    for word in run:
        if word not in allowed:
            raise InputError(f"bad config: run names {word!r}{not_among(word, allowed)}")
    tasks = {name: merged(config["ranking"], task) for name, task in tasks.items() if name in run or "ranking" in run}
    for task in tasks.values():
        if not os.path.lexists(task["agent"]):
            task["agent"] = spelled_as(task["agent"], bundled_names())
    subjects = [subject for subject in SUBJECTS if (bool(tasks) if subject == "ranking" else subject in run)]
    return config | {"run": subjects, "tasks": tasks}
