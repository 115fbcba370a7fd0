"""A declared rule in Snakemake's terms. workflow/rules/stages.smk puts these in their places."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient, directory, report

from elsewise.runner import workspace
from elsewise.runner.order import Order
from elsewise.runner.plan import PerJob, Plan, Rule, for_job

REASONS_SHOWN = 4


class Directives:
    def __init__(self, plan: Plan, rule: Rule, logs: Path, judging: bool) -> None:
        self.plan, self.rule = plan, rule
        self.judging = judging
        """False on a cluster's node, where Snakemake starts again only to run the job that it was sent."""
        self.log = f"{logs}/{'/'.join([rule.name, *(f'{{{name}}}' for name in rule.wildcards)])}.log"
        self.constraints = {
            name: "|".join(sorted({re.escape(key[place]) for key in rule.orders}))
            for place, name in enumerate(rule.wildcards)
        }

    def output(self) -> dict[str, Any]:
        outputs: dict[str, Any] = {}
        for name, pattern in self.rule.outputs.items():
            outputs[name] = directory(pattern) if name in self.rule.folders else pattern
            if name in self.rule.captions:
                caption = Path(workspace.note(self.rule.captions[name], ".rst")).resolve()
                outputs[name] = report(outputs[name], caption=str(caption), category=Path(pattern).parent.name)
        return outputs

    def input(self, wildcards: Any) -> list[Any]:
        """Snakemake ignores the dates of ancient inputs, and runs a job that has the alarm among its inputs."""
        order = self._order(wildcards)
        paths = order.input_paths.values()
        if not (self.judging and self.plan.reasons(order)):
            # An absent download is left out, or fetching it for another job would rerun this one.
            return [ancient(path) for path in paths if Path(path).exists() or not self.judging]
        if order.is_absent_download():
            return [ancient(path) for path in paths]  # without the alarm, it is fetched only for a job that runs
        workspace.backdate(order)
        due = [path for path in paths if self.plan.is_due(path)]
        # Snakemake fails a job whose output is older than an input, even an ancient one.
        settled = [path for path in paths if not self.plan.is_due(path) and not workspace.is_from_the_future(path)]
        return [*due, *map(ancient, settled), str(workspace.ALARM)]

    def order_file(self, wildcards: Any) -> str:
        return workspace.order_file(self._order(wildcards))

    def why(self, wildcards: Any) -> str:
        order = self._order(wildcards)
        if not self.judging:
            return order.name
        reasons = self.plan.reasons(order) or ["Snakemake was told to run it"]
        more = [f"{len(reasons) - REASONS_SHOWN} more"] if len(reasons) > REASONS_SHOWN else []
        return f"{order.name}, because {'; '.join(reasons[:REASONS_SHOWN] + more)}"

    def per_job(self, value: PerJob) -> Callable[[Any], Any]:
        return lambda wildcards: for_job(value, self.rule.each[self.rule.key(wildcards)])

    def _order(self, wildcards: Any) -> Order:
        return self.rule.orders[self.rule.key(wildcards)]
