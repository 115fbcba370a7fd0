"""How the ranking stages open a task and its suite. `task_job` in agents.smk gives a job what they need."""

import json
from pathlib import Path
from typing import Any

from elsewise.agents.agent import Agent
from elsewise.agents.env_choice import named_modules
from elsewise.agents.loading import load_agent
from elsewise.agents.storage import open_agent
from elsewise.ranking.mutants import Suite
from elsewise.ranking.suite_files import read_suite
from elsewise.ranking.task import Task
from elsewise.stages.job import Job


def task_agent(job: Job) -> Agent:
    params = job.params
    if "agent" in job.inputs:
        trusted = [*params.get("trusted_modules", []), *named_modules(params.get("env"), params.get("wrappers", []))]
        return open_agent(job.inputs["agent"], trusted_modules=trusted)
    options = _given(job, "env", "env_kwargs", "wrappers", "trusted_modules", "frame_stack", "statistics")
    return load_agent(job.inputs.get("download", params["agent"]), **options)


def open_task(job: Job) -> Task:
    spec = json.loads(job.inputs["task"].read_bytes()) | _given(job, "episodes", "test_episodes", "threshold")
    return Task.from_spec(task_agent(job), spec, job.params.get("abstraction"))


def seeds(job: Job) -> dict[int, int]:
    """The seed of each of the job's repeats."""
    return {repeat: job.params["seed"] + repeat for repeat in job.params["repeats"]}


def suite_file(shard: Path, repeat: int) -> Path:
    return shard / f"repeat-{repeat}.parquet"


def open_suite(job: Job, task: Task, repeat: int) -> Suite:
    return read_suite([suite_file(shard, repeat) for shard in job.inputs["shards"]], task.threshold)


def _given(job: Job, *keys: str) -> dict[str, Any]:
    return {key: job.params[key] for key in keys if key in job.params}
