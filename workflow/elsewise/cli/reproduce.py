"""`elsewise reproduce`: the workflow, from a wheel or a checkout, in a folder of the user's choice."""

import argparse
import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path

from elsewise.errors import InputError
from elsewise.files import replacing

OWN_COPIES = ("config/*", "profiles/slurm/*")
"""What a user may want to edit. A file that is already in the folder is kept."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to put the configs and the results")
    parser.add_argument(
        "snakemake",
        metavar="-- SNAKEMAKE_ARGS",
        nargs=argparse.REMAINDER,
        help="passed on to Snakemake, such as: -- --dry-run --configfile config/paper.yaml",
    )


def run(arguments: argparse.Namespace) -> None:
    root, folder = workflow_root(), arguments.folder.expanduser().absolute()
    if folder.is_file():
        raise InputError(f"{arguments.folder} is a file; give a folder for the results")
    for source in (path for pattern in OWN_COPIES for path in root.glob(pattern)):
        copy = folder / source.relative_to(root)
        if not copy.exists():
            with replacing(copy) as draft:
                shutil.copyfile(source, draft)
    passed = [_located(word, folder) for word in arguments.snakemake if word != "--"]
    for option, value in pairwise(passed):
        if option.startswith("--configfile") and "=" not in option and not Path(value).is_file():
            raise InputError(f"no config file {value}, here or in {arguments.folder}")
    own = ["--snakefile", root / "Snakefile", "--directory", folder, "--workflow-profile", root / "profiles/default"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *passed, *map(str, own)])


def workflow_root() -> Path:
    """The folder that holds the Snakefile."""
    beside_package = Path(__file__).parents[2]
    packaged = beside_package / "elsewise_workflow"
    return packaged if packaged.is_dir() else beside_package.parent


def _located(word: str, folder: Path) -> str:
    """A config or a profile is looked for from the current folder, then in DIR."""
    option, equals, path = word.rpartition("=") if word.startswith("--") else ("", "", word)
    is_setting = path.endswith((".yaml", ".yml")) or Path(path).parent == Path("profiles")
    if is_setting and not os.path.exists(path) and os.path.exists(folder / path):  # noqa: PTH110 (long words don't raise)
        return f"{option}{equals}{folder / path}"
    return word
