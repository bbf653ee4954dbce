"""Weak supervision for medical entity linking.

The public names load on first use, so that `weaklink --help` imports next to nothing.
`__init__.pyi` lists them, for type checkers and for the loader alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
