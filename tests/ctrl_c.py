"""Ctrl-C at each point of a call in turn."""

import sys

_kept = []  # The REPL too keeps the last traceback, and with it every suspended generator.


def interrupted(call, after, where):
    """Whether Ctrl-C came, at the so-manyth call in or into a file with `where` in its path."""

    def count(frame, event, _):
        nonlocal after
        if event in ("call", "c_return") and any(
            where in each.f_code.co_filename.rpartition("gamesolve")[2] for each in (frame, frame.f_back)
        ):
            after -= 1
            if after == 0:
                raise KeyboardInterrupt

    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None  # A generator may be closing just then.
    try:
        sys.setprofile(count)
        call()
    except KeyboardInterrupt as error:
        _kept[:] = [error]
    finally:
        sys.setprofile(None)
        sys.unraisablehook = hook
    return after <= 0


def interruptions(where):
    """Functions that each run a call and interrupt it one point later, until a call ends before that."""
    came = [True]
    while came[-1]:
        yield lambda call: came.append(interrupted(call, len(came), where))
    _kept.clear()
    assert len(came) > 5
