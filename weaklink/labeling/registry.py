"""Finding LFs: installed ones by their entry point, and the user's in the `lfs/` folder."""

import difflib
import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from pydantic import ValidationError

from weaklink.errors import ConfigError, LabelingError
from weaklink.labeling.decorators import FunctionJudge, Wrapper
from weaklink.labeling.function import Fitted, Judge, LabelingFunction, settings_of
from weaklink.labeling.user_code import describe_error, place_of, watching_reads
from weaklink.settings import explain_invalid, validated

ENTRY_POINT = "weaklink.labeling_functions"
_PACKAGE = "lfs"

#: An LF before the config's settings are applied: a class, or an instance such as a function's.
Template = type[LabelingFunction] | LabelingFunction

_search_path: list[str] = []  # what the last `load_folder` added to `sys.path`


class UserLFs(NamedTuple):
    """What a project's `lfs/` folder holds."""

    templates: dict[str, Template]
    read_on_import: dict[str, set[str]]  # the data files that each module read as it loaded


def installed_names() -> list[str]:
    """Return the names of the built-in LFs and of those that packages add."""
    return sorted(entry_points(group=ENTRY_POINT).names)


def installed(name: str, others: Iterable[str] = ()) -> Template:
    """Load an installed LF. `others` are further names that the user may have meant."""
    for entry in entry_points(group=ENTRY_POINT, name=name):
        return entry.load()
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
    path = root / value.expanduser()
    if not path.exists():
        raise ConfigError(f"{setting} names {path}, which does not exist. Check the path.")
    return path


def load_folder(folder: Path) -> UserLFs:
    """Import each module of an `lfs/` folder afresh, and collect the LFs that it defines."""
    _forget_last_folder()
    found = UserLFs({}, {})
    if not folder.is_dir():
        return found
    sys.modules[_PACKAGE] = package = ModuleType(_PACKAGE)
    package.__path__ = [str(folder)]
    _search_path[:] = [str(folder), str(folder.parent)]
    sys.path += _search_path
    importlib.invalidate_caches()
    places: dict[str, str] = {}
    read: set[str] = set()
    for file in sorted(folder.glob("*.py")):
        if file.name.startswith(("test_", "conftest", "_", ".")):
            continue
        for name, template in _defined_in(_import(file, read)):
            place = definition_of(template) or str(file)
            if places.setdefault(name, place) != place:
                raise LabelingError(
                    f"{place}: an LF called `{name}` is already defined at {places[name]}. "
                    "Rename one of them."
                )
            found.templates.setdefault(name, template)
    found.read_on_import.update(dict.fromkeys(map(str, _module_files(folder.parent)), read))
    return found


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


def _defined_in(module: ModuleType) -> Iterator[tuple[str, Template]]:
    for value in vars(module).values():
        if isinstance(value, LabelingFunction) or is_snorkel_lf(value):
            lf = as_lf(value)
            yield lf.name, lf
        elif isinstance(value, type) and issubclass(value, LabelingFunction):
            name = value.model_fields["name"].default
            if name and value.__module__ == module.__name__:
                yield name, value


def is_snorkel_lf(value: object) -> bool:
    """Say whether this is a `snorkel.labeling.LabelingFunction`, without importing Snorkel."""
    core = sys.modules.get("snorkel.labeling.lf.core")
    return core is not None and isinstance(value, core.LabelingFunction)


def as_lf(value: Any) -> LabelingFunction:
    """Return an LF as it is, and a Snorkel LF as a judge of candidates."""
    if not value.name:
        raise LabelingError(f"an LF of class {type(value).__name__} has no name. Pass `name=`.")
    return FunctionJudge(name=value.name, function=value) if is_snorkel_lf(value) else value


def definition_of(template: Template) -> str | None:
    """Return the file and line where a function LF is defined."""
    function = template.function if isinstance(template, Wrapper) else None
    code = getattr(getattr(function, "_f", function), "__code__", None)
    return code and f"{code.co_filename}, line {code.co_firstlineno}"


def _module_files(root: Path) -> dict[Path, list[str]]:
    """Return the names under which each module of a project is loaded."""
    names: dict[Path, list[str]] = {}
    for name, module in list(sys.modules.items()):
        file = (
            Path(vars(module).get("__file__") or "") if isinstance(module, ModuleType) else Path()
        )
        if name != "__main__" and (file.parent == root or file.is_relative_to(root / _PACKAGE)):
            names.setdefault(file, []).append(name)
    return names


def _forget_last_folder() -> None:
    if _search_path:
        for names in _module_files(Path(_search_path[1])).values():
            for name in names:
                del sys.modules[name]
        sys.modules.pop(_PACKAGE, None)
        for entry in filter(sys.path.__contains__, _search_path):
            sys.path.remove(entry)
        _search_path.clear()
