"""An agent from the Hugging Face Hub, with its revision and checksums."""

from elsewise.agents.hub import fetch
from elsewise.stages.job import Job


def run(job: Job) -> None:
    fetch(job.params["agent"], job.outputs["agent"])
