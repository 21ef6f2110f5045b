"""Text for values that may hold integers of thousands of digits, which Python refuses to print."""

from decimal import Decimal


def in_full(value: object) -> str:
    """`repr`, for an integer of any size too."""
    return str(Decimal(value)) if type(value) is int else repr(value)


def in_brief(value: object) -> str:
    """`in_full`, cut short for an error message."""
    try:
        text = in_full(value)
    except ValueError:  # It holds such an integer.
        return f"a {type(value).__name__}"
    return text if len(text) <= 120 else f"{text[:60]}...{text[-20:]}"
