"""The shapes that a model's description is made of, with errors that say where."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from elsewise.errors import InputError
from elsewise.harm.values import brief, suggestion


@contextmanager
def within(place: Any) -> Iterator[None]:
    """Start the message of any InputError with the place."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def mapping(typed: Any, example: str) -> Mapping[Any, Any]:
    if typed is None:
        return {}
    if not isinstance(typed, Mapping):
        raise InputError(f"expected a mapping such as {example}, not {brief(typed)}")
    return typed


def fields(typed: Any, known: Sequence[str], required: Sequence[str] = ()) -> dict[str, Any]:
    """A mapping with known keys, in any letter case, and with spaces or hyphens for underscores."""
    found: dict[str, Any] = {}
    for typed_key, value in mapping(typed, f"{{{known[0]}: ..., {known[1]}: ...}}").items():
        key = str(typed_key).lower().replace(" ", "_").replace("-", "_")
        if key not in known:
            hint = suggestion(key, known) or f"; the keys are {', '.join(known)}"
            if value is None:
                hint += " (inside braces, an equation that holds a comma needs quotes)"
            raise InputError(f"unknown key {brief(typed_key)}{hint}")
        if key in found:
            raise InputError(f"the key {key} appears twice")
        found[key] = value
    for key in required:
        if found.get(key) is None:
            raise InputError(f"`{key}` is missing")
    return found


def several(typed: Any) -> list[Any]:
    """A list, where a single item may stand alone."""
    if typed is None:
        return []
    return list(typed) if isinstance(typed, list | tuple) else [typed]


def overlay(spec: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The description with some keys changed. In the keys that list named things, only the names given change."""
    result = {**spec, **changes}
    for key in ("exogenous", "variables", "people", "given", "gaussian"):
        if isinstance(spec.get(key), Mapping) and isinstance(changes.get(key), Mapping):
            result[key] = {name: value for name, value in {**spec[key], **changes[key]}.items() if value is not None}
    return result
