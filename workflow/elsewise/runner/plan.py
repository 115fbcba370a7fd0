"""The rules that the rule files declare, their jobs, and why each job is due."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from elsewise.errors import InputError
from elsewise.runner.checksums import checksum, checksum_of_value
from elsewise.runner.modules import PACKAGE, module_checksums
from elsewise.runner.order import Order
from elsewise.runner.receipts import broken_terms

PerJob = Any
"""A value, or a function that is given one job's wildcards as keyword arguments and returns the value."""


@dataclass
class Rule:
    name: str
    outputs: dict[str, str]
    wildcards: list[str]
    orders: dict[tuple[str, ...], Order]
    """By the values of the wildcards."""
    threads: PerJob
    mem_mb: PerJob
    minutes: PerJob
    each: dict[tuple[str, ...], Mapping[str, Any]]
    captions: Mapping[str, str]
    folders: Collection[str]
    target: bool

    def key(self, wildcards: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(str(wildcards[name]) for name in self.wildcards)


def for_job(value: PerJob, wildcards: Mapping[str, Any]) -> Any:
    return value(**wildcards) if callable(value) else value


def package_files(pattern: str) -> list[Path]:
    """Data files that ship in the package, such as `harm/examples/*.yaml`, to be named as a rule's inputs."""
    return sorted(PACKAGE.glob(pattern))


class Plan:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.rules: dict[str, Rule] = {}
        self.forced: Callable[[], Collection[str]] = tuple
        """Gives the rules and files to make again whatever their receipts say. They are known only after parsing."""
        self.maker: dict[str, Order] = {}
        self._rule_of: dict[str, str] = {}
        self.forget()

    def rule(
        self,
        name: str,
        *,
        outputs: Mapping[str, str | Path],
        stage: str | None = None,
        params: PerJob = None,
        inputs: PerJob = None,
        each: Iterable[Mapping[str, Any]] = ({},),
        threads: PerJob = 1,
        mem_mb: PerJob = 1000,
        minutes: PerJob = 30,
        captions: Mapping[str, str] | None = None,
        folders: Collection[str] = (),
        download: bool = False,
        target: bool = True,
    ) -> None:
        """Declare a rule. docs/architecture.md explains each argument."""
        jobs = list(each)
        if not jobs:
            return
        if name in self.rules:
            raise ValueError(f"two rules are named {name}")
        patterns = {label: str(path) for label, path in outputs.items()}
        wanted = target and not download
        rule = Rule(name, patterns, list(jobs[0]), {}, threads, mem_mb, minutes, {}, captions or {}, folders, wanted)
        for wildcards in jobs:
            key = rule.key(wildcards)
            order = Order(
                name=" ".join([name, *(f"{label}={value}" for label, value in wildcards.items())]),
                stage=stage or name,
                params=json.loads(json.dumps(for_job(params, wildcards) or {})),
                inputs={
                    label: str(value) if isinstance(value, str | Path) else [str(path) for path in value]
                    for label, value in (for_job(inputs, wildcards) or {}).items()
                },
                outputs={label: pattern.format(**wildcards) for label, pattern in patterns.items()},
                results=str(self.results),
                download=download,
            )
            rule.orders[key], rule.each[key] = order, wildcards
            self._rule_of[order.name] = name
            for path in order.outputs.values():
                if self.maker.setdefault(path, order) is not order:
                    raise InputError(f"both {self.maker[path].name} and {order.name} would write {path}")
        self.rules[name] = rule

    def outputs(self, rule: str, output: str) -> list[str]:
        """That output of every job of a rule. Empty if the config leaves the rule out."""
        return [order.outputs[output] for order in self.rules[rule].orders.values()] if rule in self.rules else []

    def target_orders(self) -> list[Order]:
        return [order for rule in self.rules.values() if rule.target for order in rule.orders.values()]

    def targets(self) -> list[str]:
        return [path for order in self.target_orders() for path in order.outputs.values()]

    def close(self) -> None:
        """Link the jobs to the downloads that they read, once every rule is declared."""
        for order in self.maker.values():
            order.origins = {
                label: checksum_of_value(self.maker[path].params)
                for label, path in order.input_paths.items()
                if path in self.maker and self.maker[path].download
            }

    def check_sources(self) -> None:
        """Name a file that the config points to and that isn't there."""
        for order in self.target_orders():
            for path in order.input_paths.values():
                if path not in self.maker and not Path(path).exists():
                    raise InputError(f"{order.name} reads {path}, which does not exist in {Path.cwd()}")

    def judged(self) -> list[Order]:
        """The jobs that were asked about, each after those that it depends on."""
        orders = {order.name: order for order in self.maker.values()}
        return [orders[name] for name in self._reasons]

    def forget(self) -> None:
        """Look at the files afresh from now on."""
        self.checksum: Callable[[str], str | None] = cache(lambda path: checksum(Path(path)))
        self._reasons: dict[str, list[str]] = {}
        self.__dict__.pop("_modules", None)

    @cached_property
    def _modules(self) -> dict[str, str]:
        return module_checksums()

    def reasons(self, order: Order) -> list[str]:
        """Why the job is due. Empty if its receipt and all those upstream hold."""
        if order.name not in self._reasons:
            due = {path: self.maker[path] for path in order.input_paths.values() if self.is_due(path)}
            reasons = ["it was forced"] if self._is_forced(order) else []
            reasons += broken_terms(order, self._modules, self.checksum, unsettled=set(due))
            # An absent download counts by its recorded checksum.
            earlier = [maker.name for maker in due.values() if not maker.is_absent_download() or self._is_forced(maker)]
            reasons += [f"{name} runs first" for name in dict.fromkeys(earlier)]
            self._reasons[order.name] = reasons
        return self._reasons[order.name]

    def is_due(self, path: str) -> bool:
        return path in self.maker and bool(self.reasons(self.maker[path]))

    def _is_forced(self, order: Order) -> bool:
        return not {self._rule_of[order.name], *order.outputs.values()}.isdisjoint(self.forced())
