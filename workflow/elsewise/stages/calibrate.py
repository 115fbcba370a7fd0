"""Load a task's agent, and choose from pilot episodes what the config leaves open."""

import json
from dataclasses import fields

from elsewise.agents.storage import save_agent
from elsewise.ranking.options import Options
from elsewise.ranking.task import calibrate
from elsewise.rollout.engine import Engine, Setup
from elsewise.stages.job import Job
from elsewise.stages.task_files import task_agent


def run(job: Job) -> None:
    agent, later = task_agent(job), job.params["given_later"]
    print(f"{agent.name} on {agent.env_name}", *agent.notes, sep="\n  ")
    given = {field.name: job.params[field.name] for field in fields(Options) if field.name in job.params}
    # Any valid value keeps the pilot from choosing what later jobs are given.
    options = Options(**given, **dict.fromkeys(later, 2))
    with Engine(Setup(agent), job.threads) as engine:
        task = calibrate(engine, options, job.params["seed"])
    job.outputs["task"].write_text(json.dumps(task.spec() | dict.fromkeys(later)) + "\n")
    if "agent" in job.outputs:
        save_agent(agent, job.outputs["agent"])
