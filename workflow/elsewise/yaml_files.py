"""Reading YAML as people type it.

Plain words follow YAML 1.2, not PyYAML's 1.1: `1e-6` is a number and `010` is ten, while `yes`, `no`, `on`, `off`,
`1:30` and dates stay text. Data is built straight from the parser's events, so no tag can construct an object, and the
limits apply before the work that they bound.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from elsewise.errors import InputError

MAX_BYTES = 10_000_000
MAX_DEPTH = 50
MAX_ITEMS = 2_000_000
"""Counted with every alias expanded."""

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]+(_[0-9]{3})*")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.inf|\.nan", re.IGNORECASE)
_MAX_DIGITS = 400
_TEXT_TAG = "tag:yaml.org,2002:str"


def read_yaml(path: Path | str) -> Any:
    """The file's one document as dicts, lists, text, numbers, booleans and None. An empty file gives None."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for a YAML file")
    try:
        return _Builder(yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = error.problem
        if error.context and error.context_mark:
            problem = f"{problem} ({error.context}, from line {error.context_mark.line + 1})"
        if any(b"\t" in text for text in content.splitlines()[line : line + 1]):
            problem = f"{problem}; indent with spaces, not tabs"
        raise InputError(f"{path}, line {line + 1}: {problem}") from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position)
        raise InputError(f"{path}, line {line + 1}: {error.reason}; save the file as UTF-8 text") from None


def plain_value(text: str) -> Any:
    """What a word means when it is typed without quotes."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(text) > _MAX_DIGITS:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return float(text.replace(".", "")) if _NOT_FINITE.fullmatch(text) else text


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its items and its height
        self.items = 0
        self.deepest = 0

    def document(self) -> Any:
        data = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self.value(next(self.events), 0)
                if data is not None and found is not None:
                    raise _fault(event, "a second document starts here; remove the `---`")
                data = data if found is None else found
        return data

    def count(self, event: Any, items: int, depth: int) -> None:
        self.items += items
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise _fault(event, f"nested more than {MAX_DEPTH} levels deep")
        if self.items > MAX_ITEMS:
            raise _fault(event, f"more than {MAX_ITEMS:,} items, with aliases expanded")

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _fault(event, f"the alias *{event.anchor} has no complete &{event.anchor} before it")
            data, items, height = self.anchors[event.anchor]
            self.count(event, items, depth + height)
            return _copy(data)
        if event.tag not in (None, _TEXT_TAG):
            raise _fault(event, f"the tag {event.tag} is not supported; put text that starts with ! in quotes")
        items_before, deepest_before, self.deepest = self.items, self.deepest, 0
        self.count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            data = event.value if event.style or event.tag else plain_value(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            data = [self.value(child, depth + 1) for child in self.children()]
        else:
            data = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = data, self.items - items_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return data

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, depth: int) -> dict[Any, Any]:
        data: dict[Any, Any] = {}
        for event in self.children():
            key = self.value(event, depth)
            if isinstance(key, list | dict):
                raise _fault(event, "a key must be a word or a number, not a list or a mapping")
            if key in data:
                hint = "; write decimals with a point, not a comma" if data[key] is None else ""
                raise _fault(event, f"the key {key!r} appears twice{hint}")
            data[key] = self.value(next(self.events), depth)
            if key == "<<":
                data[key] = data[key] if isinstance(data[key], list) else [data[key]]
                if not all(isinstance(each, dict) for each in data[key]):
                    raise _fault(event, "`<<` merges mappings only")
        for merged in data.pop("<<", []):
            data.update({key: value for key, value in merged.items() if key not in data})
        return data


def _copy(data: Any) -> Any:
    """Aliases are copies, so that changing one place never changes another."""
    if isinstance(data, dict):
        return {key: _copy(value) for key, value in data.items()}
    return [_copy(each) for each in data] if isinstance(data, list) else data
