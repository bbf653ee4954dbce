"""Finding a module's values whose order may come from a set, and so differ between processes.

`"|".join(TERMS)` is such a value if `TERMS` is a set of strings. Hashing it as it stands would
make an LF that uses it look edited on every run.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from types import ModuleType

from weaklink.labeling.syntax import outline, statements_of

_ORDERED = (str, re.Pattern, list, tuple, Mapping)


def ordered_by_sets(module: ModuleType) -> dict[int, str]:
    """Return, by `id`, the values that the module's top level makes from sets, with that code."""
    values, code = vars(module), dict[str, str]()
    tainted = {"set", "frozenset"} | {
        n for n, v in values.items() if isinstance(v, set | frozenset)
    }
    for statement in statements_of(module):
        nodes = list(ast.walk(statement))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        if names & tainted or any(isinstance(node, ast.Set | ast.SetComp) for node in nodes):
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                tainted.add(statement.name)
                continue
            for name in set(_written(nodes)):
                tainted.add(name)
                code[name] = code.get(name, "") + str(outline(statement))
    return {id(values[n]): own for n, own in code.items() if isinstance(values.get(n), _ORDERED)}


def _written(nodes: list[ast.AST]) -> Iterator[str]:
    """Yield the names that are assigned, or changed as by `name[key] =` or `name.append()`."""
    for node in nodes:
        match node:
            case (
                ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                yield name
