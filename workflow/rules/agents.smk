# From each task's entry to a calibrated task: the agent, with what the config leaves open chosen by pilot episodes.

from elsewise.runner import tasks as entries

TASKS = config["tasks"]
LOADING = ("agent", "env", "env_kwargs", "wrappers", "trusted_modules", "frame_stack", "statistics")
CALIBRATED = ("abstraction", "cells", "default", "max_steps", "mutation_rate")
# These reach only the jobs that use them, so that raising one replays nothing else.
GIVEN_LATER = ("episodes", "test_episodes", "threshold")


def source_inputs(task):
    entry = TASKS[task]
    if entries.is_from_hub(entry):
        inputs = {"download": RESOURCES / "agents" / task}
    else:
        inputs = {"source": entries.agent_files(task, entry)}
    statistics = [Path(entry["statistics"]).expanduser()] if isinstance(entry.get("statistics"), str) else []
    return inputs | {"statistics": statistics, "files": entries.other_files(entry)}


def task_job(task, given=GIVEN_LATER):
    """The `params` and `inputs` with which a stage can call `task_files.open_task`."""
    entry, folder = TASKS[task], RESULTS / "tasks" / task
    params = entries.chosen(entry, *LOADING, *given)
    if entries.python_files(entry.get("abstraction")):
        params["abstraction"] = entry["abstraction"]
    if entries.is_stored(entry):
        inputs = {"agent": folder / "agent.zip", "files": entries.other_files(entry)}
    else:
        inputs = source_inputs(task)
    return {"params": params, "inputs": {"task": folder / "task.json", **inputs}}


def setting(key):
    return lambda task, **_: TASKS[task][key]


TASK_NEEDS = {key: setting(key) for key in ("threads", "mem_mb", "minutes")}

with plain_errors():
    plan.rule(
        "download_agent",
        each=[{"task": task} for task, entry in TASKS.items() if entries.is_from_hub(entry)],
        params=lambda task: entries.chosen(TASKS[task], "agent"),
        outputs={"agent": RESOURCES / "agents/{task}"},
        folders=["agent"],
        download=True,
    )
    for name, stored in (("calibrate", True), ("calibrate_in_place", False)):
        plan.rule(
            name,
            stage="calibrate",
            each=[{"task": task} for task, entry in TASKS.items() if entries.is_stored(entry) == stored],
            params=lambda task: {
                **entries.chosen(TASKS[task], *LOADING, *CALIBRATED, "seed"),
                "given_later": list(entries.chosen(TASKS[task], *GIVEN_LATER)),
            },
            inputs=source_inputs,
            outputs={
                "task": RESULTS / "tasks/{task}/task.json",
                **({"agent": RESULTS / "tasks/{task}/agent.zip"} if stored else {}),
            },
            **TASK_NEEDS,
        )
