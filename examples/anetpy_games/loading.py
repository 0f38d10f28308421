"""Loading the code that users write, and saying in a line what is wrong with it."""

import importlib.util
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any


def run_file(path: Path, name: str) -> ModuleType:
    """Import a Python file as `name`. It can import the files beside it."""
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    loader.exec_module(module)
    return module


def subclasses(module: ModuleType, base: type) -> set[Any]:
    """The module's own subclasses of `base`, less those that only serve as bases."""
    found = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, base)
        if value.__module__ == module.__name__
    }
    return found - {parent for each in found for parent in each.__bases__}


def summary(error: Exception, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    where = f" on line {lines[-1]}" if lines else ""
    return f"raised {type(error).__name__}{where}: {error!s:.200}"


def unloadable(error: OSError, path: Path) -> str:
    """Word cffi's failure to open a library."""
    cause = str(error).partition(".  Additionally")[0].rpartition(f"{path}: ")[2]
    return f"is not a library that this machine can load: {cause}"
