"""Clinical context by rule: is a mention negated, uncertain or about someone else, and where."""

from weaklink.assertion.context import assess

__all__ = ["assess"]
