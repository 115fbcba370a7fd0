"""A stage that adds up its inputs and its own number."""

import os
import time
from pathlib import Path

from elsewise.errors import InputError


def run(job):
    from elsewise.toy_sums import total

    number = job.params["number"]
    if number < 0:
        raise InputError("the number is negative")
    if job.params.get("fetch") and Path("server").exists():
        number = int(Path("server").read_text())
    assert os.environ["OMP_NUM_THREADS"] == "1"
    with job.outputs["sum"].open("w") as file:
        while Path("hold").exists():
            Path("holding").touch()
            time.sleep(0.02)
        file.write(str(total([number, *(int(path.read_text()) for path in job.inputs.get("terms", []))])))
