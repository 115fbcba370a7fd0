"""The wrappers that an agent plays under: those of its settings or live environment that leave the score alone."""

import inspect
from collections.abc import Collection
from typing import Any

import gymnasium as gym

from elsewise.agents import trust
from elsewise.agents.environments import EnvRecipe, Wrapper, wrappers_of
from elsewise.errors import InputError

ATARI_WRAPPER = "stable_baselines3.common.atari_wrappers.AtariWrapper"
_ALTERS_THE_SCORE = {
    "ClipReward",
    "ClipRewardEnv",
    "DelayedRewardWrapper",
    "DoneOnSuccessWrapper",
    "EpisodicLifeEnv",
    "NormalizeReward",
    "TransformReward",
    "TruncatedOnSuccessWrapper",
    "ActionBonus",
    "PositionBonus",
    "StateBonus",
}
_ONLY_RECORDS = {"HumanRendering", "Monitor", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection"}
_GAMES_OWN_SCORE = {
    "AtariWrapper": {"clip_reward": False, "terminal_on_life_loss": False},
    "AtariPreprocessing": {"terminal_on_life_loss": False},
}
_MOVED_MODULES = {"gym_minigrid.wrappers": "minigrid.wrappers", "utils.wrappers": "rl_zoo3.wrappers"}


def parse_wrappers(entries: Any) -> list[Wrapper]:
    """RL Zoo's forms (a dotted name, `{name: kwargs}`, a list of those), and classes or functions."""
    wrappers = []
    for entry in entries if isinstance(entries, list | tuple) else [entries] if entries else []:
        source, kwargs = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else (entry, None)
        if not (isinstance(source, str) or callable(source)) or not isinstance(kwargs or {}, dict):
            raise InputError(f"a wrapper is `module.Class` or `module.Class: {{its arguments}}`, not {entry!r}")
        if isinstance(source, type) and trust.is_known(source.__module__):
            source = trust.dotted_name(source)  # so that the agent can be stored
        wrappers.append(Wrapper(source.replace(":", ".") if isinstance(source, str) else source, dict(kwargs or {})))
    return wrappers


def playable(wrappers: list[Wrapper], trusted: Collection[str], notes: list[str], *, saved: bool) -> list[Wrapper]:
    """The wrappers under today's names, leaving the game's own rewards and ends. `saved`: from the agent's files."""
    kept = []
    for wrapper in wrappers:
        if wrapper.module is not None and not trust.is_within(
            wrapper.module, set(trusted) - set(trust.CLASS_LIBRARIES)
        ):
            wrapper = _modernised(wrapper)
        from_library = trust.is_known(wrapper.module or "")
        if from_library and wrapper.name in _ONLY_RECORDS:
            continue
        alters_the_score = from_library and wrapper.name in _ALTERS_THE_SCORE
        if isinstance(wrapper.source, str) and not alters_the_score:
            cls = trust.import_class(wrapper.source, gym.Wrapper, trusted)
            alters_the_score = saved and issubclass(cls, gym.RewardWrapper)
            if issubclass(cls, gym.wrappers.NormalizeObservation):
                raise InputError(f"the agent needs the statistics of its {wrapper.name} wrapper, which were not saved")
            if wrapper.module == "__main__":
                wrapper = Wrapper(trust.dotted_name(cls), wrapper.kwargs)
        if alters_the_score:
            notes.append(f"left out {wrapper.name}, so that returns are the game's own")
        else:
            forced = _GAMES_OWN_SCORE.get(wrapper.name, {}) if from_library else {}
            kept.append(Wrapper(wrapper.source, wrapper.kwargs | forced))
    return kept


def _modernised(wrapper: Wrapper) -> Wrapper:
    module, name, kwargs = _MOVED_MODULES.get(str(wrapper.module), str(wrapper.module)), wrapper.name, wrapper.kwargs
    if module == "rl_zoo3.wrappers" and name == "TimeFeatureWrapper":
        module = "sb3_contrib.common.wrappers"
    if trust.is_within(module, ["gym.wrappers", "gymnasium.wrappers"]) or name == "YAMLCompatResizeObservation":
        module, name = "gymnasium.wrappers", name.removeprefix("YAMLCompat").replace("GrayScale", "Grayscale")
        if name == "ResizeObservation" and isinstance(shape := kwargs.get("shape"), int | list):
            kwargs = kwargs | {"shape": (shape, shape) if isinstance(shape, int) else tuple(shape)}
    return Wrapper(f"{module}.{name}" if module else name, kwargs)


def recipe_of(env: gym.Env, notes: list[str]) -> EnvRecipe:
    """How to make more of a live environment."""
    spec = env.unwrapped.spec
    if spec is None or spec.id not in gym.registry:
        raise InputError(
            f"{type(env.unwrapped).__name__} was not made from an id, so it can't be made again: "
            "give env= a function that makes it"
        )
    kwargs = {key: value for key, value in spec.kwargs.items() if gym.registry[spec.id].kwargs.get(key) != value}
    kwargs.pop("render_mode", None)
    entries: list[dict] = []
    for layer in reversed(wrappers_of(env)):
        name = type(layer).__name__
        if isinstance(layer, gym.wrappers.TimeLimit) and not entries:
            kwargs["max_episode_steps"] = min(layer._max_episode_steps, kwargs.get("max_episode_steps", 1 << 62))
        # AtariWrapper does nothing itself: its parts stand in the chain.
        elif name not in {"OrderEnforcing", "PassiveEnvChecker", "AtariWrapper", *_ONLY_RECORDS}:
            entries.append({type(layer): {} if name in _ALTERS_THE_SCORE else _arguments_of(layer)})
    if kwargs.get("max_episode_steps") == gym.registry[spec.id].max_episode_steps:
        kwargs.pop("max_episode_steps", None)
    return EnvRecipe(spec.id, kwargs, tuple(playable(parse_wrappers(entries), (), notes, saved=False)))


def _arguments_of(wrapper: gym.Wrapper) -> dict[str, Any]:
    fields = vars(wrapper)
    arguments = {}
    for name in list(inspect.signature(type(wrapper).__init__).parameters)[2:]:
        for holder, key in ((fields.get("_saved_kwargs", {}), name), (fields, name), (fields, f"_{name}")):
            if key in holder:
                arguments[name] = holder[key]
                break
        else:
            raise InputError(
                f"can't tell the argument {name!r} of the wrapper {type(wrapper).__name__}: "
                "give env= a function that makes the environment"
            )
    return arguments


def only_plays(wrapper: Wrapper) -> bool:
    """False for the libraries' wrappers that `playable` always leaves out."""
    return not (trust.is_known(wrapper.module or "") and wrapper.name in _ALTERS_THE_SCORE | _ONLY_RECORDS)
