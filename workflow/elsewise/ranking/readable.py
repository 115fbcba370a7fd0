"""States in words: feature ranges in raw units, and what the policy and the default do there."""

import gymnasium as gym
import numpy as np
import pandas as pd

from elsewise.ranking.mutants import Suite

_CAR = ("position", "velocity")
_FEATURES = {
    "CartPoleEnv": ("cart position", "cart velocity", "pole angle", "pole angular velocity"),
    "MountainCarEnv": _CAR,
    "Continuous_MountainCarEnv": _CAR,
    "PendulumEnv": ("cos angle", "sin angle", "angular velocity"),
    "AcrobotEnv": ("cos angle 1", "sin angle 1", "cos angle 2", "sin angle 2", "velocity 1", "velocity 2"),
    "LunarLander": ("x", "y", "x velocity", "y velocity", "angle", "angular velocity", "left leg", "right leg"),
}
_ACTIONS = {
    "CartPoleEnv": ("push left", "push right"),
    "MountainCarEnv": ("accelerate left", "coast", "accelerate right"),
    "AcrobotEnv": ("torque −1", "no torque", "torque +1"),
    "LunarLander": ("do nothing", "left engine", "main engine", "right engine"),
}
_MOST_DESCRIBED = 8


def describe_states(suite: Suite, env: gym.Env) -> pd.DataFrame:
    """A row per state of a profiled suite. `FEATURE low` and `FEATURE high` bound the observations met in it."""
    profile = suite.profile
    lows, highs = (profile.filter(regex=rf"^{side}_\d+$").to_numpy() for side in ("low", "high"))
    names = feature_names(env, lows.shape[1])
    columns = {
        "description": _descriptions(names, lows, highs),
        "policy_action": _usual_actions(profile, "policy", env),
        "default_action": _usual_actions(profile, "default", env),
        "episodes": suite.spectrum.sum(axis=1),
        **{name: profile[name] for name in ("steps", "example_seed", "example_step")},
    }
    for name, low, high in zip(names, lows.T, highs.T, strict=True):
        columns |= {f"{name} low": low, f"{name} high": high}
    return pd.DataFrame(columns, profile.index).reset_index()


def feature_names(env: gym.Env, count: int) -> list[str]:
    """A user's environment may name its features in a `feature_names` attribute."""
    known = getattr(env.unwrapped, "feature_names", None) or _FEATURES.get(type(env.unwrapped).__name__, ())
    for names in (list(known), _names_in(env.observation_space, "obs")):
        if len(names) == count:
            return [str(name) for name in names]
    return [f"obs[{number}]" for number in range(count)]


def action_name(env: gym.Env, action: int) -> str:
    core = env.unwrapped
    if hasattr(core, "get_action_meanings"):
        names = [name.lower() for name in core.get_action_meanings()]
    elif hasattr(getattr(core, "actions", None), "__members__"):
        names = list(core.actions.__members__)  # type: ignore[attr-defined]
    else:
        names = list(_ACTIONS.get(type(core).__name__, ()))
    return names[action] if core.action_space == env.action_space and 0 <= action < len(names) else f"action {action}"


def _names_in(space: gym.Space, prefix: str) -> list[str]:
    if isinstance(space, gym.spaces.Dict):
        return [name for key in sorted(space.keys()) for name in _names_in(space[key], f"{prefix}.{key}")]
    if space.shape is None:
        return []
    return [f"{prefix}[{number}]" for number in range(int(np.prod(space.shape)))] if space.shape else [prefix]


def _descriptions(names: list[str], lows: np.ndarray, highs: np.ndarray) -> list[str]:
    if not names:
        return [""] * len(lows)
    shown = np.broadcast_to(np.arange(len(names)), lows.shape)
    if len(names) > _MOST_DESCRIBED:  # the features whose range is furthest from the usual, for its width
        middles = (lows + highs) / 2
        telling = np.abs(middles - middles.mean(axis=0)) / (highs - lows + middles.std(axis=0) + 1e-12)
        shown = np.sort(np.argsort(-telling, axis=1, kind="stable")[:, :_MOST_DESCRIBED], axis=1)
    ends = (np.take_along_axis(side, shown, axis=1) for side in (lows, highs))
    return [
        "; ".join(map(_range, (names[number] for number in numbers), low.tolist(), high.tolist()))
        for numbers, low, high in zip(shown, *ends, strict=True)
    ]


def _range(name: str, low: float, high: float) -> str:
    return f"{name} {low:.6g}" if low == high else f"{name} {low:.3g} to {high:.3g}"


def _usual_actions(profile: pd.DataFrame, who: str, env: gym.Env) -> list[str]:
    """The commonest discrete action with its share, or else the mean action."""
    means = profile.filter(regex=rf"^{who}_\d+$").to_numpy() / profile[["steps"]].to_numpy()
    space = env.action_space
    if not isinstance(space, gym.spaces.Discrete):
        return ["mean (" + ", ".join(f"{part:.3g}" for part in row) + ")" for row in means.tolist()]
    names = [action_name(env, int(space.start) + number) for number in range(space.n)]
    usual = zip(means.argmax(axis=1).tolist(), means.max(axis=1).tolist(), strict=True)
    return [names[action] if share == 1 else f"{names[action]} ({share:.0%})" for action, share in usual]
