"""Counts in messages."""


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, which takes an "s" unless there is one of it.

    >>> counted(1, "document"), counted(1200, "gold document")
    ('1 document', '1,200 gold documents')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
