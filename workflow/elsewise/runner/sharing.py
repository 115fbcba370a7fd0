"""Recording a results folder in DVC, each entry as a part that can be pulled alone."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.repo import Repo

from elsewise.errors import InputError, import_extra
from elsewise.runner.checksums import checksum

REMOTE = "shared"


@dataclass
class Shared:
    parts: list[Path]
    remote: str | None
    for_git: list[str]


def share(results: Path, to: str | None = None) -> Shared:
    _check_finished(results)
    parts = sorted(entry for entry in results.iterdir() if _is_part(entry))
    try:
        with _repository() as repo:
            if to:
                _set_remote(repo, to)
            repo.add([str(part) for part in parts])
            remote = repo.config["remote"].get(repo.config["core"].get("remote"), {}).get("url")
            if remote:
                if remote.startswith("s3://"):
                    import_extra("dvc_s3", "s3")
                repo.push([f"{part}.dvc" for part in parts])
            settings = [os.path.relpath(Path(repo.root_dir, name)) for name in (".dvc", ".dvcignore")]
    except DvcException as error:
        cause = f": {error.__cause__}" if error.__cause__ else ""
        raise InputError(f"DVC: {error}{cause}") from None
    return Shared(parts, remote, [path for path in (str(results), "config", *settings) if Path(path).exists()])


def _check_finished(results: Path) -> None:
    manifest = results / "manifest.json"
    if not manifest.is_file():
        raise InputError(f"{manifest} is missing: run the workflow to its end, then share")
    for name, recorded in json.loads(manifest.read_bytes())["checksums"].items():
        if checksum(results / name) != recorded:
            raise InputError(f"{results / name} is not what the last full run made: run the workflow, then share")


def _is_part(entry: Path) -> bool:
    is_hidden = entry.name.startswith(".") and entry.name != ".receipts"
    return not is_hidden and entry.suffix != ".dvc" and entry.name != "README.md"


def _repository() -> Repo:
    if not any((folder / ".git").exists() for folder in (Path.cwd(), *Path.cwd().parents)):
        raise InputError("versions of the results are kept in git: run `git init` here, then share")
    try:
        return Repo()
    except NotDvcRepoError:
        repo = Repo.init(subdir=not Path(".git").exists())
        with repo.config.edit() as config:
            config["core"].update(analytics=False, check_update=False)
        return repo


def _set_remote(repo: Repo, address: str) -> None:
    with repo.config.edit() as config:
        config["core"]["remote"] = REMOTE
        # A relative folder would point elsewhere in a clone.
        url = address if "://" in address else str(Path(address).expanduser().resolve())
        if config["remote"].get(REMOTE, {}).get("url") != url:
            config["remote"][REMOTE] = {"url": url}
