"""Which modules a stage depends on."""

import ast
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path

import elsewise

PACKAGE = Path(elsewise.__file__).parent


def module_checksums() -> dict[str, str]:
    """The SHA-256 of every module, by its path in the package. Line ends don't count, since git may change them."""
    return {
        path.relative_to(PACKAGE).as_posix(): hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for path in PACKAGE.rglob("*.py")
    }


def path_of(module: str) -> str | None:
    """A module's path in the package. None for other names, and for the root, which only forwards names."""
    root, _, rest = module.partition(".")
    if root != "elsewise" or not rest:
        return None
    stem = rest.replace(".", "/")
    return next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if (PACKAGE / path).is_file()), None)


def loaded_modules() -> set[str]:
    return {path for name in list(sys.modules) if (path := path_of(name))}


def own_code(inputs: Iterable[str]) -> list[str]:
    """The user's modules that this process has loaded: from the working folder, PYTHONPATH, or beside an input."""
    named = [".", *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    beside = [Path(path).parent for path in inputs if path.endswith(".py")]
    homes = [home.absolute() for home in (*map(Path, named), *beside)]
    homes += [home.resolve() for home in homes]
    files = {Path(str(getattr(module, "__dict__", {}).get("__file__"))) for module in list(sys.modules.values())}
    libraries = [PACKAGE, Path(sysconfig.get_path("stdlib"))]
    return sorted(
        os.path.relpath(file)
        for file in files
        if not {"site-packages", "dist-packages"} & set(file.parts)
        and any(map(file.is_relative_to, homes))
        and not any(map(file.is_relative_to, libraries))
        and file.is_file()
    )


def imported_by(path: str) -> set[str]:
    """The package's modules that one module imports, at its top or inside functions."""
    package = ".".join(["elsewise", *Path(path).parent.parts])
    names, code = set(), ast.parse((PACKAGE / path).read_bytes())
    for node in _statements_that_run(code):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{source}.{alias.name}" for alias in node.names}
    if "elsewise" in names:
        names |= {ast.unparse(node) for node in ast.walk(code) if isinstance(node, ast.Attribute)}
    lazy = {f"elsewise.{name}": f"elsewise.{home}" for name, home in elsewise._HOME_OF.items()}
    split = [lazy.get(name, name).split(".") for name in names]
    # Importing a module runs the packages above it too.
    return {found for parts in split for end in range(len(parts)) if (found := path_of(".".join(parts[: end + 1])))}


def reachable_from(path: str) -> set[str]:
    found, waiting = {path}, [path]
    while waiting:
        new = imported_by(waiting.pop()) - found
        found |= new
        waiting += new
    return found


def _statements_that_run(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for_types_only = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if isinstance(node, ast.If) and for_types_only else ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements_that_run(child)
