"""What an LF's votes depend on, as hashes: its code, its settings and its resources.

The user's code is hashed by what a function can reach: its syntax, the values of the globals
that it names, and the user's functions among those in turn. So editing one LF of a file, or a
comment, leaves the file's other LFs cached.
"""

import dis
import hashlib
import importlib.util
import re
import sys
import uuid
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import cache, cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from weaklink.files.store import content_digest, digest, files_in
from weaklink.labeling.function import LabelingFunction, settings_of
from weaklink.labeling.set_order import ordered_by_sets
from weaklink.labeling.syntax import function_outline, nested, outline, statements_of
from weaklink.labeling.user_code import is_user_file

#: Settings that only the label model reads. Changing them casts no vote again.
_NOT_FOR_VOTING = frozenset({"name", "family", "precision"})
_SHOWN_WHOLE = str | bytes | Number | PurePath | date | time | timedelta | range | None

_unknowable: dict[int, tuple[str, object]] = {}  # held, so that no id is used again


class Fingerprint(NamedTuple):
    """Hashes of what decides an LF's votes on a text."""

    own: str  # the user's code, the settings that the user gave, and the files that they name
    installed: str  # the installed package that the LF comes from, which an upgrade changes
    is_user_code: bool
    #: The places in the user's modules where it can keep what it has loaded. An LF that shares
    #: one with another may use a file that only the other was seen to read.
    caches: frozenset[object]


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
    return Fingerprint(own, installed, bool(walker.functions), frozenset(walker.caches))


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
        self.caches: set[object] = set()
        self.seen: dict[int, object] = {}
        self.any_order = False

    @cached_property
    def modules(self) -> list[ModuleType]:
        """The user's modules that the project has loaded."""
        loaded = (module for module in list(sys.modules.values()) if _is_user_module(module))
        return [module for module in loaded if vars(module).get("__file__") in self.read_on_import]

    @cached_property
    def set_ordered(self) -> dict[int, str]:
        """The code behind each value whose order is a set's, by the value's `id`."""
        return {at: code for own in self.modules for at, code in ordered_by_sets(own).items()}

    def describe(self, value: Any) -> object:
        if self.functions and not self.any_order and id(value) in self.set_ordered:
            self.any_order = True
            described, self.any_order = self.describe(value), False
            return [self.set_ordered[id(value)], described]
        if isinstance(value, str) and self.any_order:
            return sorted(re.split(r"(\W)", value))
        if isinstance(value, Enum):
            return [value.name, self.describe(value.value)]
        if isinstance(value, _SHOWN_WHOLE):
            return repr(value)
        if isinstance(value, re.Pattern):
            return [self.describe(value.pattern), value.flags]
        if isinstance(value, list | set | Mapping) and not value:
            self.caches.add(id(value))
        if isinstance(value, set | frozenset) or (isinstance(value, tuple) and self.any_order):
            return sorted(digest(self.describe(item)) for item in value)
        if isinstance(value, tuple):
            return [self.describe(item) for item in value]
        if id(value) in self.seen:
            return "seen"
        self.seen[id(value)] = value
        if isinstance(value, list | deque):
            return self.describe(tuple(value))
        if isinstance(value, Mapping):
            return self.describe(tuple(value.items()))
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> object:
        if isinstance(value, CodeType):
            return function_outline(value) or self._describe_bytecode(value)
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
        if isinstance(value, BuiltinMethodType):
            return self.describe((value.__qualname__, value.__self__))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, np.ndarray | np.generic):
            return self.describe(value.tolist()) if value.dtype == object else _array_digest(value)
        if type(value).__module__.startswith("pandas") and hasattr(value, "to_csv"):
            return digest(value.to_csv())
        if hasattr(value, "__wrapped__"):
            if hasattr(value, "cache_clear") and _is_user_module(sys.modules.get(value.__module__)):
                value.cache_clear()  # an earlier call would hide from us what it reads
                self.caches.add(id(value))
            return self.describe(value.__wrapped__)
        if isinstance(value, LabelingFunction):
            return self.describe((type(value), settings_of(value)))
        if hasattr(value, "__qualname__"):
            return value.__qualname__
        if _is_user_class(type(value)):
            self.caches.add(id(value))
        plain = isinstance(value, SimpleNamespace) or _is_user_class(type(value))
        if hasattr(value, "__dict__") and (plain or callable(value)):
            return self.describe((type(value), vars(value)))
        return self._describe_opaque(value)

    def _describe_bytecode(self, code: CodeType) -> object:
        """Describe code without a file, such as a notebook's. Another Python describes it anew."""
        steps = (code.co_code + code.co_exceptiontable).hex()
        return [steps, code.co_names, code.co_varnames, self.describe(code.co_consts)]

    def _describe_function(self, function: FunctionType) -> object:
        self.functions.append(function)
        codes = list(nested(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        reached = [
            (name, function.__globals__[name]) for name in names if name in function.__globals__
        ]
        steps = [step for code in codes for step in dis.get_instructions(code)]
        if any(_assigns_outside(step, function) for step in steps):
            self.caches.add(function.__module__)
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        modules = [value for _, value in reached] + cells + list(_imported_within(steps, function))
        for module in modules:
            if isinstance(module, ModuleType) and _is_user_module(module):
                public = [name for name in sorted(vars(module)) if not name.startswith("__")]
                wanted = public if {"getattr", "vars"}.intersection(names) else names
                attributes = [(n, vars(module)[n]) for n in wanted if n in vars(module)]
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
        """Describe a library's object by the code that may have made it, and what that read."""
        kind = type(value).__qualname__
        if not self.functions:
            return kind
        if self.functions[0].__globals__.get("__name__") == "__main__":
            # Nothing shows how a notebook or a script made it, so only this very object will do.
            return [kind, _unknowable.setdefault(id(value), (uuid.uuid4().hex, value))[0]]
        loaded = filter(_is_user_module, list(sys.modules.values()))
        holders = [m for m in loaded if any(held is value for held in vars(m).values())]
        makers = holders or self.modules
        files = (vars(module).get("__file__", "") for module in makers)
        read = {name for file in files for name in self.read_on_import.get(file, ())}
        code = {digest(outline(statements_of(module))) for module in makers}
        return [kind, sorted({*code, *map(content_digest, map(Path, read))})]


def _array_digest(array: np.ndarray | np.generic) -> str:
    return digest(array.dtype, array.shape, hashlib.sha256(array.tobytes()).hexdigest())


def _assigns_outside(step: dis.Instruction, function: FunctionType) -> bool:
    is_nonlocal = step.opname == "STORE_DEREF" and step.argval in function.__code__.co_freevars
    return is_nonlocal or step.opname == "STORE_GLOBAL"


def _imported_within(steps: list[dis.Instruction], function: FunctionType) -> Iterator[ModuleType]:
    """Import the user's modules that a function would. One that fails will fail it when it runs."""
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):
                if level.argval or _is_user_package(step.argval.partition(".")[0]):
                    yield __import__(
                        step.argval, function.__globals__, {}, names.argval, level.argval
                    )


def _is_user_package(name: str) -> bool:
    if name in sys.modules:
        return _is_user_module(sys.modules[name])
    spec = importlib.util.find_spec(name)
    return bool(
        spec and is_user_file(spec.origin or [*(spec.submodule_search_locations or ()), ""][0])
    )


def _is_user_module(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    attributes = vars(module)
    return is_user_file(
        attributes.get("__file__") or next(iter(attributes.get("__path__", [])), "")
    )


def _is_user_class(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    if module is None:  # as after the project's modules have been loaded afresh
        methods = (member for member in vars(cls).values() if isinstance(member, FunctionType))
        return any(is_user_file(method.__code__.co_filename) for method in methods)
    return cls.__module__ == "__main__" or _is_user_module(module)
