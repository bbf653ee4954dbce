"""What an LF's votes depend on, as hashes: its code, its settings and its resources.

The user's code is hashed by what a function can reach: its bytecode, the values of the globals
that it names, and the user's functions among those in turn. So editing one LF of a file, or a
comment, leaves the file's other LFs cached.
"""

import dis
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from weaklink.files.store import content_digest, digest, files_in
from weaklink.labeling.function import LabelingFunction, settings_of
from weaklink.labeling.user_code import is_user_file

#: Settings that only the label model reads. Changing them casts no vote again.
_NOT_FOR_VOTING = frozenset({"name", "family", "precision"})


class Fingerprint(NamedTuple):
    """Hashes of what decides an LF's votes on a text."""

    own: str  # the user's code, the settings that the user gave, and the files that they name
    installed: str  # the installed package that the LF comes from, which an upgrade changes
    is_user_code: bool
    memoised: list[Any]  # the user's `functools.cache` functions that the LF can reach


def fingerprint(lf: LabelingFunction, read_on_import: Mapping[str, set[str]]) -> Fingerprint:
    """Hash an LF. `read_on_import` gives the files that each user's module read as it loaded."""
    walker = _Walker(read_on_import)
    settings = {
        name: _with_contents(value)
        for name, value in settings_of(lf).items()
        if name in lf.model_fields_set - _NOT_FOR_VOTING
    }
    own = digest(walker.describe([type(lf), settings]))
    packages = {"weaklink", type(lf).__module__.partition(".")[0]}
    installed = lf.version or digest([_package_digest(name) for name in sorted(packages)])
    return Fingerprint(own, installed, bool(walker.functions), walker.memoised)


def _with_contents(setting: object) -> object:
    if isinstance(setting, list | tuple):
        return [_with_contents(item) for item in setting]
    return content_digest(setting) if isinstance(setting, Path) else setting


@cache
def _package_digest(name: str) -> str:
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or is_user_file(file):
        return ""
    root = Path(file).parent if Path(file).stem == "__init__" else Path(file)
    # Of weaklink itself, only the stages up to labeling have a say in a vote.
    parts = ("text", "matching", "vocabulary", "labeling") if name == "weaklink" else ("",)
    sources = (f for part in parts for f in files_in(root / part) if f.suffix in (".py", ".txt"))
    return digest([content_digest(source) for source in sources])


class _Walker:
    """Turns a value into JSON-like data that changes when the value's meaning does."""

    def __init__(self, read_on_import: Mapping[str, set[str]]) -> None:
        self.read_on_import = read_on_import
        self.functions: list[FunctionType] = []
        self.memoised: list[Any] = []
        self.seen: dict[int, object] = {}

    def describe(self, value: Any) -> object:
        if value is None or isinstance(value, str | bytes | int | float | PurePath):
            return repr(value)
        if isinstance(value, re.Pattern):
            return [repr(value.pattern), value.flags]
        if isinstance(value, tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(self.describe(item)) for item in value)
        if id(value) in self.seen:
            return "seen"
        self.seen[id(value)] = value
        if isinstance(value, list):
            return self.describe(tuple(value))
        if isinstance(value, Mapping):
            return self.describe(tuple(value.items()))
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> object:
        if isinstance(value, CodeType):
            constants = self.describe(value.co_consts)
            return [value.co_code.hex(), value.co_names, value.co_varnames, constants]
        if isinstance(value, FunctionType) and is_user_file(value.__code__.co_filename):
            return self._describe_function(value)
        if isinstance(value, type):
            return self._describe_class(value)
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, cached_property | property):
            return self.describe(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        if isinstance(value, ModuleType):
            return value.__name__
        if hasattr(value, "__wrapped__"):
            if hasattr(value, "cache_clear") and _is_user_module(sys.modules.get(value.__module__)):
                self.memoised.append(value)
            return self.describe(value.__wrapped__)
        if isinstance(value, LabelingFunction):
            return self.describe((type(value), settings_of(value)))
        if hasattr(value, "__qualname__"):
            return value.__qualname__
        if hasattr(value, "__dict__") and (callable(value) or _is_user_class(type(value))):
            return self.describe((type(value), vars(value)))
        return self._describe_opaque(value)

    def _describe_function(self, function: FunctionType) -> object:
        self.functions.append(function)
        codes = list(_nested(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        reached = [
            (name, function.__globals__[name]) for name in names if name in function.__globals__
        ]
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        modules = [value for _, value in reached] + cells + list(_imported_within(codes))
        for module in modules:
            if isinstance(module, ModuleType) and _is_user_module(module):
                attributes = [(n, vars(module)[n]) for n in names if n in vars(module)]
                reached += attributes
                modules += [
                    v for _, v in attributes if isinstance(v, ModuleType) and v not in modules
                ]
        parts = (function.__code__, function.__defaults__, function.__kwdefaults__, cells, reached)
        return self.describe(parts)

    def _describe_class(self, cls: type) -> object:
        if not _is_user_class(cls):
            return cls.__qualname__
        members = {k: v for k, v in vars(cls).items() if not k.startswith(("__", "_abc", "model_"))}
        special = {k: v for k, v in vars(cls).items() if isinstance(v, FunctionType)}
        fields = getattr(cls, "model_fields", {})
        defaults = {name: field.default for name, field in fields.items()}
        return self.describe((members, special, defaults, cls.__bases__))

    def _describe_opaque(self, value: object) -> object:
        """Describe an object such as a DataFrame by the modules that hold it and what they read."""
        holders = [
            module.__file__
            for module in list(sys.modules.values())
            if _is_user_module(module) and any(held is value for held in vars(module).values())
        ]
        files = {name for holder in holders for name in self.read_on_import.get(holder or "", ())}
        digests = sorted(content_digest(Path(name)) for name in files.union(filter(None, holders)))
        return [type(value).__qualname__, digests]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imported_within(codes: list[CodeType]) -> Iterator[ModuleType]:
    steps = (step for code in codes for step in dis.get_instructions(code))
    for name in sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"} - {""}):
        top = name.partition(".")[0]
        spec = None if top in sys.modules else importlib.util.find_spec(top)
        if _is_user_module(sys.modules.get(top)) or (spec and is_user_file(spec.origin)):
            yield importlib.import_module(name)


def _is_user_module(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    attributes = vars(module)
    return is_user_file(
        attributes.get("__file__") or next(iter(attributes.get("__path__", [])), "")
    )


def _is_user_class(cls: type) -> bool:
    return cls.__module__ == "__main__" or _is_user_module(sys.modules.get(cls.__module__))
