# Calibrated task -> mutants -> each method's ranking and sweep -> tables.

BATCHES = {task: entries.batches(entry) for task, entry in TASKS.items()}
SHARDS = {task: entries.shards(entry) for task, entry in TASKS.items()}
TASK_BATCHES = [{"task": task, "batch": batch} for task in TASKS for batch in BATCHES[task]]
SHARD = RESULTS / "mutants/{task}/repeat-{batch}/shard-{shard}"
SURVEY = RESULTS / "mutants/{task}/repeat-{batch}/survey"
SWEEP = RESULTS / "sweeps/{task}/repeat-{batch}/{method}"


def repeat_params(task, batch, given=GIVEN_LATER):
    return task_job(task, given)["params"] | {"seed": TASKS[task]["seed"], "repeats": BATCHES[task][batch]}


def suite_inputs(task, batch, **_):
    shards = [str(SHARD).format(task=task, batch=batch, shard=shard) for shard in range(len(SHARDS[task]))]
    return task_job(task)["inputs"] | {"shards": shards}


def sweep_params(task, batch, method):
    entry = TASKS[task]
    params = repeat_params(task, batch) | {"method": method}
    if method.startswith("cluster"):
        params["clusters"] = entry["clusters"]
    if with_budgets := [repeat for repeat in params["repeats"] if entry["budgets"] and repeat < entry["budget_repeats"]]:
        params |= {"budgets": sorted(entry["budgets"]), "budget_repeats": with_budgets}
    return params


def task_folders(pattern, task, **wildcards):
    return [str(pattern).format(task=task, batch=batch, **wildcards) for batch in BATCHES[task]]


plan.rule(
    "mutants",
    each=[{**job, "shard": shard} for job in TASK_BATCHES for shard in range(len(SHARDS[job["task"]]))],
    params=lambda task, batch, shard: repeat_params(task, batch, given=()) | {"episode_range": SHARDS[task][shard]},
    inputs=lambda task, **_: task_job(task)["inputs"],
    outputs={"shard": SHARD},
    folders=["shard"],
    **TASK_NEEDS,
)
plan.rule(
    "survey",
    each=TASK_BATCHES,
    params=repeat_params,
    inputs=suite_inputs,
    outputs={"survey": SURVEY},
    folders=["survey"],
    **TASK_NEEDS,
)
plan.rule(
    "sweep",
    each=[{**job, "method": method} for job in TASK_BATCHES for method in TASKS[job["task"]]["methods"]],
    params=sweep_params,
    inputs=suite_inputs,
    outputs={"sweep": SWEEP},
    folders=["sweep"],
    **TASK_NEEDS,
)
plan.rule(
    "task_tables",
    each=[{"task": task} for task in TASKS],
    params=lambda task: {"name": task, "note": TASKS[task].get("note") or ""},
    inputs=lambda task: {
        "surveys": task_folders(SURVEY, task),
        "sweeps": [path for method in TASKS[task]["methods"] for path in task_folders(SWEEP, task, method=method)],
    },
    outputs={
        name: RESULTS / f"ranking/{{task}}/{name}.csv"
        for name in ("states", "clusters", "curves", "budget_curves", "facts")
    },
    mem_mb=TASK_NEEDS["mem_mb"],
)
plan.rule(
    "ranking_tables",
    inputs={
        "tasks": plan.outputs("task_tables", "facts"),
        **{name: plan.outputs("task_tables", name) for name in ("curves", "budget_curves")},
    },
    outputs={
        name: RESULTS / f"ranking/{name}.csv" for name in ("summary", "tasks", "curves", "budgets", "budget_curves")
    },
    captions={
        "summary": "The fewest states that keep 50% and 90% of the return, by task, repeat and method.",
        "tasks": "Each task's protocol, pass rate, states seen and share of steps unseen.",
    },
)
