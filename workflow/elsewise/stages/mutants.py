"""One shard of the standard suite, for each of the job's repeats."""

from elsewise.errors import InputError
from elsewise.ranking.mutants import sample_suite
from elsewise.ranking.suite_files import write_suite
from elsewise.rollout.engine import Engine
from elsewise.stages.job import Job
from elsewise.stages.task_files import open_task, seeds, suite_file


def run(job: Job) -> None:
    task, folder = open_task(job), job.outputs["shard"]
    start, stop = job.params["episode_range"]
    folder.mkdir()
    with Engine(task.setup, job.threads) as engine:
        if start % (block := engine.simulator.block_size):
            raise InputError(f"shard_episodes must be a multiple of {block}, the episodes that this task plays at once")
        for repeat, seed in seeds(job).items():
            suite = sample_suite(engine, task, seed, start=start, stop=stop, profile=True)
            write_suite(suite, suite_file(folder, repeat))
