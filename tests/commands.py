"""What the tests of the command line share."""

import re


def assert_refused(result, message, *, out=""):
    assert result[:2] == (2, out)
    assert re.fullmatch(f"gamesolve: .*{message}.*\n", result[2])
