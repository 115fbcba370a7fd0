"""Merging the environment that the user asks for with the one that an agent's files describe."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym

from elsewise.agents.environments import EnvRecipe, Wrapper, recipe_for_id, show_arguments, wrappers_of
from elsewise.agents.wrapping import parse_wrappers, playable, recipe_of
from elsewise.errors import InputError

EnvSource = str | Callable[..., gym.Env] | gym.Env


def named_modules(env: EnvSource | None = None, wrappers: Any = ()) -> list[str]:
    """The modules that the user names in `module:Id` and in wrappers. Naming a module trusts it."""
    return EnvRecipe(env.strip() if isinstance(env, str) else "", wrappers=tuple(parse_wrappers(wrappers))).modules


@dataclass
class EnvChoice:
    """What the user said about the environment."""

    env: EnvSource | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)
    wrappers: Any = ()
    trusted: Sequence[str] = ()

    def __bool__(self) -> bool:
        return self.env is not None or bool(self.kwargs or self.wrappers)

    def recipe(
        self,
        notes: list[str],
        saved_env: EnvSource | None = None,
        saved_kwargs: dict[str, Any] | None = None,
        saved_wrappers: Sequence[Wrapper] = (),
    ) -> EnvRecipe:
        """The user's arguments override the saved ones. Their wrappers replace their namesakes, or go outermost."""
        env = saved_env if self.env is None else self.env
        if isinstance(env, gym.Env):
            base = recipe_of(env, notes)
        elif isinstance(env, str):
            base = recipe_for_id(env, notes, self.trusted)
            base = replace(base, kwargs=base.kwargs | (saved_kwargs or {}))
        elif callable(env):
            base = env if isinstance(env, EnvRecipe) else EnvRecipe(env)
        elif env is None:
            raise InputError("nothing says which environment this agent plays: name it (--env, or env=)")
        else:
            raise InputError(f"env should be an id or a function that makes an environment, not {type(env).__name__}")
        base = replace(base, kwargs=base.kwargs | self.kwargs)

        present = set()
        if saved_wrappers and not isinstance(env, str):
            with contextlib.closing(base()) as made:
                present = {type(layer).__name__ for layer in wrappers_of(made)}
        own = playable(parse_wrappers(self.wrappers), self.trusted, notes, saved=False)
        saved = [wrapper for wrapper in saved_wrappers if wrapper.name not in present]
        saved = [next((each for each in own if each.name == wrapper.name), wrapper) for wrapper in saved]
        wrappers = [*base.wrappers]
        for wrapper in saved:
            wrappers += [wrapper] if wrapper in own else playable([wrapper], self.trusted, notes, saved=True)
        return replace(base, wrappers=(*wrappers, *(wrapper for wrapper in own if wrapper not in saved)))


def describe_recipe(recipe: EnvRecipe) -> list[str]:
    notes = [f"environment arguments: {show_arguments(recipe.kwargs)}"] if recipe.kwargs else []
    return notes + ([f"wrappers: {', '.join(map(str, recipe.wrappers))}"] if recipe.wrappers else [])
