"""Saves a file so that a failure leaves the old one as it was."""

import contextlib
import os
from collections.abc import Callable
from typing import BinaryIO

from gamesolve.errors import CacheError


def replace_file(path: str, write: Callable[[BinaryIO], object]) -> None:
    """Put the bytes that `write` gives to its stream in the place of a file, whole or not at all."""
    target = os.path.realpath(path)
    names_a_folder = os.path.basename(path) in ("", os.curdir, os.pardir)  # `realpath` hides that.
    if names_a_folder or (os.path.exists(target) and not os.path.isfile(target)):
        raise CacheError(f"cannot save to {path}, which is not an ordinary file")
    draft = os.path.join(os.path.dirname(target), f"gamesolve-{os.urandom(8).hex()}.partial")
    try:
        with open(draft, "xb") as stream:
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode & 0o777)
        os.replace(draft, target)
    except OSError as error:
        raise CacheError(f"cannot save to {path}: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
