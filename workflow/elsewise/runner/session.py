"""One start of Snakemake: what the Snakefile calls before and after the rule files."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from elsewise.errors import InputError
from elsewise.runner import workspace
from elsewise.runner.config import load_config
from elsewise.runner.directives import Directives
from elsewise.runner.plan import Plan


@contextmanager
def plain_errors() -> Iterator[None]:
    """End on the user's faults with one message, where Snakemake would print a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"elsewise: {error}")


class Session:
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        root = Path(workflow.basedir)
        settings = workflow.config_settings
        with plain_errors():
            self.config = load_config(root, settings.configfiles, settings.config)
        self.results = Path(self.config["results_dir"]).expanduser()
        self.plan = Plan()
        # Jobs import the package that this process imported.
        search = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        if (root / "workflow/elsewise").is_dir():
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search))

    def directives(self) -> list[Directives]:
        """Call once, when every rule is declared."""
        self.plan.close()
        judging = self.workflow.is_main_process
        if judging:
            self.plan.forced = self._forced()
            workspace.start(self.plan.maker.values())
        logs = Path("logs", self.results.name)
        return [Directives(self.plan, rule, logs, judging) for rule in self.plan.rules.values()]

    def _forced(self) -> set[str]:
        settings = self.workflow.dag_settings
        if settings is None:
            return set()
        if settings.forceall:
            return set(self.plan.rules)
        named = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        return {os.path.normpath(name) for name in named}
