"""Values as text, even where they hold integers too long for Python to print."""

import reprlib


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print integers of thousands of digits.
        return super().repr_int(x, level) if x.bit_length() < 10_000 else f"<{x.bit_length()}-bit integer>"


_brief = _Brief()
_brief.maxother = _brief.maxstring = 200
_brief.maxtuple = _brief.maxlist = 30
brief = _brief.repr
"""`repr`, cut short for an error message."""
