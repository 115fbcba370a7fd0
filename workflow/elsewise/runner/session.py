"""One start of Snakemake: what the Snakefile calls before and after the rule files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from elsewise.errors import InputError
from elsewise.runner import workspace
from elsewise.runner.config import load_config
from elsewise.runner.directives import Directives
from elsewise.runner.disk import DISK_FULL, NEARLY_FULL_BYTES, is_disk_full
from elsewise.runner.plan import Plan


@contextmanager
def plain_errors() -> Iterator[None]:
    """End on the user's faults with one message, where Snakemake would print a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"elsewise: {error}")
    except OSError as error:
        if not is_disk_full(error):
            raise
        sys.exit(f"elsewise: {DISK_FULL}")


class Session:
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        root = Path(workflow.basedir)
        settings = workflow.config_settings
        with plain_errors():
            self.config = load_config(root, settings.configfiles, settings.config)
        self.results = Path(self.config["results_dir"]).expanduser()
        self.plan = Plan(self.results)
        # Jobs import the package that this process imported.
        if (root / "workflow/elsewise").is_dir():
            search = [str(root / "workflow"), os.environ.get("PYTHONPATH", "")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search))

    def directives(self) -> list[Directives]:
        """Call once, when every rule is declared."""
        self.plan.close()
        judging = self.workflow.is_main_process
        if judging:
            self.plan.forced = self._forced
            with plain_errors():
                self.plan.check_sources()
                workspace.start(self.plan.maker.values())
        logs = Path("logs", self.results.name)
        return [Directives(self.plan, rule, logs, judging) for rule in self.plan.rules.values()]

    def confirm(self) -> None:
        """Fail if something changed under the run: an edit in mid-job, or a download that came back different."""
        settings = self.workflow.dag_settings
        if settings.until or settings.omit_from or settings.batch or settings.allowed_rules:
            return
        asked_for = [order for order in self.plan.judged() if not order.download]
        self.plan.forced = tuple
        self.plan.forget()
        for order in asked_for:
            if reasons := self.plan.reasons(order):
                sys.exit(f"elsewise: {order.name} is out of date already, because {reasons[0]}. Run again.")

    def explain_failure(self) -> None:
        """A full disk leaves no room for the log that would say so."""
        folders = [folder for folder in (Path(), self.results) if folder.exists()]
        if any(shutil.disk_usage(folder).free < NEARLY_FULL_BYTES for folder in folders):
            print(f"elsewise: {DISK_FULL}", file=sys.stderr)

    def _forced(self) -> set[str]:
        settings = self.workflow.dag_settings
        if settings is None:
            return set()
        if settings.forceall:
            return set(self.plan.rules)
        named = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        return {os.path.normpath(name) for name in named}
