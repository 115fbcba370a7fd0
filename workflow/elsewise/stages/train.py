"""Trains one bundled agent afresh."""

from elsewise.agents.training import train
from elsewise.stages.job import Job


def run(job: Job) -> None:
    train(job.params["agent"], job.outputs["folder"])
