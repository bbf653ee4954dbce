"""Finding LFs: installed ones by their entry point, and the user's in the `lfs/` folder."""

import ast
import difflib
import importlib
import inspect
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from pydantic import ValidationError

from weaklink.errors import ConfigError, LabelingError
from weaklink.labeling.decorators import Wrapper
from weaklink.labeling.function import Fitted, Judge, LabelingFunction, settings_of
from weaklink.labeling.snorkel_lfs import SnorkelJudge, is_snorkel_lf
from weaklink.labeling.syntax import statements_of
from weaklink.labeling.user_code import describe_error, is_user_file, place_of, watching_reads
from weaklink.settings import explain_invalid, validated

logger = logging.getLogger(__name__)

ENTRY_POINT = "weaklink.labeling_functions"
_PACKAGE = "lfs"
_NO_LFS = ("test_", "conftest", "_", ".")  # how the names of other files in the folder start

#: An LF before the config's settings are applied: a class, or an instance such as a function's.
Template = type[LabelingFunction] | LabelingFunction

_search_path: list[str] = []  # what the last `load_folder` added to `sys.path`


class UserLFs(NamedTuple):
    """What a project's `lfs/` folder holds."""

    templates: dict[str, Template]
    read_on_import: dict[str, set[str]]  # the data files that each module read as it loaded


@cache
def _entries() -> EntryPoints:
    """Read every package's metadata, which is slow, once for each project that is opened."""
    return entry_points(group=ENTRY_POINT)


def installed_names() -> list[str]:
    """Return the names of the built-in LFs and of those that packages add."""
    return sorted(_entries().names)


def installed(name: str, others: Iterable[str] = ()) -> Template:
    """Load an installed LF. `others` are further names that the user may have meant."""
    for entry in _entries().select(name=name):
        try:
            return entry.load()
        except Exception as error:
            problem = (
                f"LF `{name}` does not load from {entry.value}: {type(error).__name__}: {error}"
            )
            raise LabelingError(f"{problem}. Reinstall the package that it comes from.") from error
    known = sorted({*installed_names(), *others})
    guess = "".join(
        f"Did you mean `{near}`? " for near in difflib.get_close_matches(name, known, 1)
    )
    raise ConfigError(f"there is no LF called `{name}`. {guess}There are: {', '.join(known)}.")


def configure(
    template: Template, name: str, settings: Mapping[str, Any], root: Path
) -> LabelingFunction:
    """Make an LF from a template and the config's settings, whose paths start at `root`."""
    kind, given = template, {}
    if isinstance(template, LabelingFunction):
        kind = type(template)
        given = {k: v for k, v in settings_of(template).items() if k in template.model_fields_set}
    assert isinstance(kind, type)
    lf = validated(kind, {**given, **settings, "name": name}, f"LF `{name}`")
    for setting in lf.model_fields_set:
        setattr(lf, setting, _located(getattr(lf, setting), root, f"`{setting}` of LF `{name}`"))
    return lf


def stands_alone(lf: LabelingFunction) -> bool:
    """Say whether an LF can vote without any other."""
    return not isinstance(lf, Judge | Fitted)


def _located(value: object, root: Path, setting: str) -> object:
    if isinstance(value, list | tuple):
        return type(value)(_located(item, root, setting) for item in value)
    if not isinstance(value, Path):
        return value
    path = root / os.path.expanduser(value)  # noqa: PTH111 (it leaves an unknown `~user` alone)
    if not path.exists():
        raise ConfigError(f"{setting} names {path}, which does not exist. Check the path.")
    return path


def load_folder(folder: Path) -> UserLFs:
    """Import each module of an `lfs/` folder afresh, and collect the LFs that it defines."""
    _forget_last_folder()
    _entries.cache_clear()
    found = UserLFs({}, {})
    if not folder.is_dir():
        return found
    sys.modules[_PACKAGE] = package = ModuleType(_PACKAGE)
    package.__path__ = [str(folder)]
    _search_path[:] = [str(folder), str(folder.parent)]
    sys.path += _search_path
    importlib.invalidate_caches()
    read: set[str] = set()
    files = (file for file in sorted(folder.glob("*.py")) if not file.name.startswith(_NO_LFS))
    modules = [_import(file, read) for file in files]
    _warn_of_undecorated(modules)
    places = dict.fromkeys(map(str.lower, installed_names()), "installed")
    for name, template, place in _defined_in(modules):
        if (
            earlier := places.setdefault(name.lower(), f"defined at {place}")
        ) != f"defined at {place}":
            raise _duplicate(place, name, earlier)
        found.templates.setdefault(name, template)
    found.read_on_import.update(dict.fromkeys(map(str, _module_files(folder.parent)), read))
    return found


def _warn_of_undecorated(modules: list[ModuleType]) -> None:
    """Point out a function that casts votes, but that is no LF and that no file mentions again."""
    sources = "".join(
        Path(module.__file__ or "").read_text("utf-8", "ignore") for module in modules
    )
    for module in modules:
        for name, value in vars(module).items():
            code = value.__code__ if isinstance(value, FunctionType) else None
            if code and {"vote", "veto"} & set(code.co_names) and sources.count(name) == 1:
                place = f"{code.co_filename}, line {code.co_firstlineno}"
                logger.warning(
                    "%s: `%s` is not used. Put @labeling_function above it.", place, name
                )


def _import(file: Path, read: set[str]) -> ModuleType:
    # Bytecode is checked by the second and the size, so it could hide a quick edit.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with watching_reads(read):
            return importlib.import_module(f"{_PACKAGE}.{file.stem}")
    except Exception as error:
        problem = explain_invalid(error) if isinstance(error, ValidationError) else str(error)
        problem = problem or describe_error(error)
        raise LabelingError(
            f"{place_of(error)}: {file.name} does not load: {type(error).__name__}: {problem}. "
            "Mend it, or move it out of the folder."
        ) from error
    finally:
        sys.dont_write_bytecode = writes_bytecode


def _defined_in(modules: list[ModuleType]) -> Iterator[tuple[str, Template, str]]:
    """Yield each LF at the modules' top level, or in a list there, with its name and place."""
    held = [
        (module, item)
        for module in modules
        for value in vars(module).values()
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    instances = [(m, v) for m, v in held if isinstance(v, LabelingFunction) or is_snorkel_lf(v)]
    first: dict[tuple[ModuleType, str], object] = {}
    for module, value in instances:
        lf = as_lf(value)
        place = definition_of(lf) or str(module.__file__)
        if first.setdefault((module, lf.name), value) is not value:
            raise _duplicate(place, lf.name, f"defined in {module.__file__}")
        yield lf.name, lf, place
    for module, cls in held:
        own = isinstance(cls, type) and cls.__module__ == module.__name__
        if own and issubclass(cls, LabelingFunction):
            name = cls.model_fields["name"].default
            is_used = cls.__subclasses__() or any(type(value) is cls for _, value in instances)
            if name or not (is_used or cls.__name__.startswith("_")):
                name = name or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()
                yield name, cls, definition_of(cls) or str(module.__file__)
    for module in modules:
        _refuse_shadowed(module)


def _refuse_shadowed(module: ModuleType) -> None:
    """Refuse an LF with the name of an earlier one in its file, which Python lets it replace."""
    lines: dict[str, int] = {}
    for statement in statements_of(module):
        if isinstance(statement, ast.FunctionDef) and statement.decorator_list:
            name, line = statement.name, statement.decorator_list[0].lineno
            value = vars(module).get(name)
            is_lf = isinstance(value, LabelingFunction) or is_snorkel_lf(value)
            if is_lf and lines.setdefault(name, line) != line:
                earlier = f"defined at line {lines[name]}"
                raise _duplicate(f"{module.__file__}, line {line}", name, earlier)


def _duplicate(place: str, name: str, earlier: str) -> LabelingError:
    return LabelingError(f"{place}: an LF called `{name}` is already {earlier}. Rename this one.")


def as_lf(value: Any) -> LabelingFunction:
    """Return an LF as it is, and a Snorkel LF as a judge of candidates."""
    if not value.name:
        place = definition_of(value) or type(value).__module__
        raise LabelingError(f"{place}: a {type(value).__name__} has no name. Pass `name=`.")
    return SnorkelJudge(name=value.name, function=value) if is_snorkel_lf(value) else value


def definition_of(template: Template) -> str | None:
    """Return the file and line where an LF's function, or the user's class of it, is defined."""
    if isinstance(template, Wrapper):
        function = inspect.unwrap(getattr(template.function, "_f", template.function))
        code = getattr(function, "__code__", None)
        return code and f"{code.co_filename}, line {code.co_firstlineno}"
    cls = template if isinstance(template, type) else type(template)
    module = sys.modules.get(cls.__module__)
    if module and is_user_file(vars(module).get("__file__")):
        for statement in statements_of(module):
            if isinstance(statement, ast.ClassDef) and statement.name == cls.__name__:
                return f"{module.__file__}, line {statement.lineno}"
    return None


def _module_files(root: Path) -> dict[Path, list[str]]:
    """Return the names under which each module of a project is loaded."""
    names, prefix = dict[Path, list[str]](), f"{root}{os.sep}"
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        inside = isinstance(file, str) and file.startswith(prefix) and is_user_file(file)
        if inside and not name.startswith(("__main__", "__mp_main__")):
            names.setdefault(Path(str(file)), []).append(name)
    return names


def _forget_last_folder() -> None:
    if _search_path:
        for names in _module_files(Path(_search_path[1])).values():
            for name in names:
                del sys.modules[name]
                package, _, attribute = name.rpartition(".")
                getattr(sys.modules.get(package), "__dict__", {}).pop(attribute, None)
        sys.modules.pop(_PACKAGE, None)
        for entry in filter(sys.path.__contains__, _search_path):
            sys.path.remove(entry)
        _search_path.clear()
