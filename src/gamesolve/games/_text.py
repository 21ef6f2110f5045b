"""Numbers and bad input as text. Python refuses to print an integer of thousands of digits."""

import reprlib
from decimal import Decimal

_short = reprlib.Repr()
_short.maxother = _short.maxstring = 200


def quoted(value: object) -> str:
    """`repr`, cut short for an error message."""
    try:
        return _short.repr(value)
    except ValueError:
        return f"<{type(value).__name__} too long to print>"


def in_full(value: object) -> str:
    """`repr`, for an integer of any size too."""
    return str(Decimal(value)) if type(value) is int else repr(value)
