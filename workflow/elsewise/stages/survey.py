"""The facts about each repeat's suite, and the first one's states in words."""

import pandas as pd

from elsewise.ranking.readable import describe_states
from elsewise.ranking.survey import survey
from elsewise.rollout.engine import Engine
from elsewise.stages.job import Job
from elsewise.stages.task_files import open_suite, open_task, seeds


def run(job: Job) -> None:
    task, folder = open_task(job), job.outputs["survey"]
    folder.mkdir()
    rows = []
    with Engine(task.setup, job.threads) as engine:
        for repeat, seed in seeds(job).items():
            suite = open_suite(job, task, repeat)
            rows.append({"repeat": repeat, **survey(engine, task, suite, seed)})
            if repeat == 0:
                describe_states(suite, engine.simulator.env).to_parquet(folder / "states.parquet")
    pd.DataFrame(rows).to_parquet(folder / "facts.parquet")
