"""The user's code as plain data that neither its layout nor the version of Python changes."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def outline(node: object) -> object:
    """Return a syntax tree without its empty fields, to which new versions of Python add.

    >>> outline(ast.parse("None", mode="eval"))
    ['Expression', {'body': ['Constant', {}]}]
    """
    if isinstance(node, ast.AST):
        fields = {name: own for name, own in ast.iter_fields(node) if own not in (None, [])}
        return [type(node).__name__, {name: outline(own) for name, own in fields.items()}]
    return [*map(outline, node)] if isinstance(node, list) else repr(node)


def function_outline(code: CodeType) -> object | None:
    """Return a function's parameters and body, if its file still holds the very code that runs."""
    with suppress(OSError, SyntaxError, ValueError):
        if function := _functions_in(Path(code.co_filename).read_bytes()).get(code):
            return outline([function.args, function.body])
    return None


@lru_cache(32)
def _functions_in(source: bytes) -> dict[CodeType, _Function]:
    """Return, by its code, each function that is the only one to start on its line."""
    tree, by_line = ast.parse(source), dict[int, list[_Function]]()
    for node in ast.walk(tree):
        if isinstance(node, _Function):
            first = next(iter(getattr(node, "decorator_list", ())), node)
            by_line.setdefault(first.lineno, []).append(node)
    return {
        code: nodes[0]
        for code in nested(compile(source, "<source>", "exec", dont_inherit=True))
        if len(nodes := by_line.get(code.co_firstlineno, [])) == 1
    }


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of all the functions and classes in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def statements_of(module: ModuleType) -> list[ast.stmt]:
    """Return the statements of a module's top level, if its source is at hand."""
    with suppress(OSError, SyntaxError, ValueError):
        return ast.parse(Path(vars(module).get("__file__") or "").read_bytes()).body
    return []
