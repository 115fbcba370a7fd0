"""Run one job: `python -m elsewise.runner ORDER.json THREADS`."""

import gc
import json
import os
import platform
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from elsewise.errors import InputError
from elsewise.files import replacing
from elsewise.runner.checksums import checksum
from elsewise.runner.disk import DISK_FULL, is_disk_full
from elsewise.runner.modules import loaded_modules, module_checksums, own_code, reachable_from
from elsewise.runner.order import Order
from elsewise.runner.receipts import Receipt, without_folders
from elsewise.stages.job import Job

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
LIBRARIES = (
    *("ale_py", "cv2", "gymnasium", "matplotlib", "minigrid", "numpy", "pandas", "pyarrow", "pysat", "scipy"),
    *("seaborn", "sklearn", "stable_baselines3", "torch"),
)


def execute(order: Order, threads: int) -> None:
    # What went in is noted first and what came out before it is renamed, so an edit in mid-job breaks the receipt.
    modules = module_checksums()
    inputs = {label: checksum(Path(path)) for label, path in order.input_paths.items()}
    loaded_before = loaded_modules()
    with ExitStack() as renames:
        drafts = {name: renames.enter_context(replacing(Path(path))) for name, path in order.outputs.items()}
        paths = {
            name: Path(value) if isinstance(value, str) else [Path(each) for each in value]
            for name, value in order.inputs.items()
        }
        job = Job(json.loads(json.dumps(order.params)), paths, drafts, threads)
        import_module(f"elsewise.stages.{order.stage}").run(job)
        outputs = {name: checksum(draft) for name, draft in drafts.items()}
        if unwritten := [order.outputs[name] for name, value in outputs.items() if value is None]:
            raise RuntimeError(f"stage {order.stage} did not write {', '.join(unwritten)}")
    # The source shows what worker processes may import, and sys.modules what was imported by a computed name.
    used = reachable_from(f"stages/{order.stage}.py") | (loaded_modules() - loaded_before)
    versions = {name: str(getattr(sys.modules[name], "__version__", "")) for name in LIBRARIES if name in sys.modules}
    Receipt(
        stage=order.stage,
        params=without_folders(order.params),
        modules={path: modules[path] for path in sorted(used)},
        own_code={path: checksum(Path(path)) for path in own_code(order.input_paths.values())},
        inputs=inputs,
        origins=order.origins,
        outputs=outputs,
        versions={"python": platform.python_version(), **versions},
    ).write(order.receipt_path)


def main(order_file: str, threads: str) -> str | None:
    # Sums depend on how many threads share them, so libraries get one, and a stage spends its cores on processes.
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS})
    gc.set_threshold(50_000)  # most of a short job is imports, whose objects are never garbage
    order = Order(**json.loads(Path(order_file).read_bytes()))
    try:
        execute(order, int(threads))
    except InputError as error:
        return f"elsewise: {order.name}: {error}"
    except OSError as error:
        if not is_disk_full(error):
            raise
        return f"elsewise: {order.name}: {DISK_FULL}"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
