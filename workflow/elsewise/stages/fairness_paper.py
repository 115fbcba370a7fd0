"""The fairness paper's synthetic experiments. Each output is named after its experiment."""

from elsewise.fairness import experiments
from elsewise.fairness.synthetic import World
from elsewise.stages.job import Job


def run(job: Job) -> None:
    world = World.drawn(**job.params)
    for name, path in job.outputs.items():
        getattr(experiments, name)(world).to_csv(path, index=False)
