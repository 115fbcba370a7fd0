"""What would have happened had a decision gone otherwise."""

from importlib import import_module
from typing import Any

# Names load on first use, so that importing the package costs nothing.
_HOME_OF = {
    "Agent": "agents.agent",
    "CausalModel": "harm",
    "InputError": "errors",
    "LookaheadFairRegressor": "fairness",
    "Policy": "agents.policy",
    "PrunedPolicy": "pruning.pruned_policy",
    "Result": "pruning.result",
    "SamplingPolicy": "agents.policy",
    "evaluate": "api",
    "load_agent": "agents.loading",
    "rank": "api",
    "sample_mutants": "api",
}
__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'elsewise' has no attribute {name!r}")
    return getattr(import_module(f"elsewise.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
