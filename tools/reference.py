"""Writes docs/reference.md from the SDK's signatures and docstrings: python tools/reference.py"""

import ast
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from types import ModuleType
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MODULES = ["anetpy", "anetpy.aio", "anetpy.kit", "anetpy.launch"]
FIRST = ["Session", "Player", "Group", "Vars", "Delivery"]
# The SDK's own layers call these; games do not.
INTERNAL = {"beat", "handles", "next_deadline", "service", "settle", "table", "then"}
OPENING = """# API reference

`python tools/reference.py` writes this page from the source, whose docstrings say more. Times are
seconds, and shares run from 0 to 1. [Testing](testing.md) covers `anetpy.sim`,
[drivers](drivers.md) `anetpy.driver`, and [configuration](configuration.md) `anetpy.files`.
The constants `ALL` and `HOST` are [recipients](messages.md), and `ANY` is
[whichever session a server picks](servers.md#sessions).
"""


def page() -> str:
    """Return the whole reference."""
    sections = [_section(importlib.import_module(name)) for name in MODULES]
    return "\n".join([OPENING, *sections])


def _section(module: ModuleType) -> str:
    names = [*(name for name in FIRST if name in module.__all__), *module.__all__]
    exported = {name: getattr(module, name) for name in names}
    if module.__name__ != "anetpy":
        root = importlib.import_module("anetpy")
        exported = {n: v for n, v in exported.items() if getattr(root, n, None) is not v}
    classes = [value for value in exported.values() if inspect.isclass(value)]
    brief = [kind for kind in classes if _is_event(kind) or issubclass(kind, Exception)]
    events = [kind for kind in brief if _is_event(kind)]
    functions = {name: value for name, value in exported.items() if inspect.isroutine(value)}
    return "\n".join(
        [
            f"## {module.__name__}\n",
            *_table("Function", [_call(name, value) for name, value in functions.items()]),
            *_table("Event", [_event(kind) for kind in events]),
            *_table("Error", [_error(kind) for kind in brief if kind not in events]),
            *(part for kind in classes if kind not in brief for part in _class(kind)),
        ]
    )


def _is_event(kind: type) -> bool:
    return issubclass(kind, importlib.import_module("anetpy").Event)


def _table(heading: str, rows: list[tuple[str, str]]) -> list[str]:
    lines = [f"| `{_cell(name)}` | {_cell(meaning)} |\n" for name, meaning in rows]
    return ["".join([f"| {heading} | |\n|---|---|\n", *lines])] if rows else []


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _summary(docstring: str | None) -> str:
    return " ".join((docstring or "").strip().split("\n\n")[0].split())


def _event(kind: Any) -> tuple[str, str]:
    return f"{kind.__name__}({', '.join(kind.__struct_fields__)})", _summary(kind.__doc__)


def _error(kind: type) -> tuple[str, str]:
    bases = ", ".join(base.__name__ for base in kind.__bases__)
    return f"{kind.__name__}({bases})", _summary(kind.__doc__)


def _call(name: str, function: Any) -> tuple[str, str]:
    function = inspect.unwrap(function)
    definitions = ast.walk(_source(function.__module__))
    line = function.__code__.co_firstlineno
    definition = next(
        node
        for node in definitions
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and line in [part.lineno for part in (node, *node.decorator_list)]
    )
    return _signature(name, definition), _summary(function.__doc__)


def _signature(name: str, definition: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    returns = re.sub(r"\b[a-z]+\.", "", ast.unparse(definition.returns or ast.Constant(None)))
    if any(ast.unparse(mark).endswith("property") for mark in definition.decorator_list):
        return f"{name}: {returns}"
    for argument in ast.walk(definition.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(definition.args))
    call = f"{'await ' * isinstance(definition, ast.AsyncFunctionDef)}{name}({arguments})"
    return call if returns == "None" else f"{call} -> {returns}"


def _class(kind: type) -> list[str]:
    """Describe a class, with what it inherits from classes that have no entry of their own."""
    described = [base for base in kind.__mro__[1:] if _has_entry(base)]
    members: dict[str, tuple[str, str]] = {}
    for base in kind.__mro__:
        is_covered = any(issubclass(other, base) for other in described)
        if base.__module__.startswith("anetpy.") and not is_covered:
            for name, row in _members(base):
                if not (name.startswith("_") or name in INTERNAL):
                    members.setdefault(name, row)
    opening = f"### {kind.__name__}\n\n{_summary(kind.__doc__)}"
    if described and described[0].__name__ != kind.__name__:
        opening += f" Also a `{described[0].__name__}`."
    if plain := [f"`{signature}`" for signature, meaning in members.values() if not meaning]:
        opening += f" It has {', '.join(plain)}."
    return [f"{opening}\n", *_table("Member", [row for row in members.values() if row[1]])]


def _has_entry(kind: type) -> bool:
    modules = [importlib.import_module(name) for name in MODULES]
    return any(kind.__name__ in m.__all__ and getattr(m, kind.__name__) is kind for m in modules)


def _members(kind: type) -> Iterator[tuple[str, tuple[str, str]]]:
    classes = (node for node in _source(kind.__module__).body if isinstance(node, ast.ClassDef))
    body = next(node.body for node in classes if node.name == kind.__name__)
    yield from _attributes(body, "")
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            if node.name == "__init__":
                yield from _attributes(node.body, "self.")
            yield node.name, (_signature(node.name, node), _summary(ast.get_docstring(node)))


def _attributes(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, tuple[str, str]]]:
    for node, following in zip_longest(body, body[1:]):
        match node:
            case ast.AnnAssign(target) | ast.Assign([target]):
                found = re.fullmatch(rf"{re.escape(prefix)}(\w+)", ast.unparse(target))
            case _:
                found = None
        match following:
            case ast.Expr(ast.Constant(str(docstring))) if found:
                yield found[1], (found[1], _summary(docstring))
            case _ if found:
                yield found[1], (found[1], "")


@functools.cache
def _source(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[module]))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
