"""Ids for a game's rules, so that nothing proved for one game is used for another."""

import os
import weakref
from collections.abc import Iterable
from typing import Any

import attrs

from gamesolve._core.naming import is_library_class
from gamesolve._core.rules import Rules
from gamesolve._identity.anatomy import is_pinned
from gamesolve._identity.fingerprint import Fingerprint


@attrs.frozen
class LocalId:
    """The id of rules that cannot be encoded. It belongs to one game object in one process."""

    token: str
    reason: str = attrs.field(eq=False)


class Identity:
    """The ids of a game's rules for states of one class. It reads the rules once, when it is made."""

    def __init__(
        self, rules: Rules, state_type: type, *, trust_versions: bool = True, merges_scripts: bool = False
    ) -> None:
        self._game = game = rules.game
        self._is_pinned = trust_versions and is_pinned(type(game))
        self._fingerprint = fingerprint = Fingerprint(
            trust_versions=trust_versions, skip_class_code=self._is_pinned
        )
        fingerprint.merges_scripts = merges_scripts
        with fingerprint.unless_too_deep():
            fingerprint.add((type(game), rules.hints))
            # Rules may call a state's methods without ever naming its class.
            if not self._is_pinned and not is_library_class(state_type):
                fingerprint.add(state_type)
            fingerprint.add_parameters(game)
            fingerprint.add_mentions()

    def id_for(self, pieces: Iterable[Any] = ()) -> str | LocalId:
        """The id of the rules for a state that holds these pieces, as `pieces_in` gives them."""
        fingerprint = self._fingerprint.branch()
        if not self._is_pinned:
            with fingerprint.unless_too_deep():
                fingerprint.add_pieces(pieces)
        if fingerprint.unrecognisable is None:
            return fingerprint.hexdigest()
        return LocalId(fingerprint.hexdigest() + _nonce(self._game), fingerprint.unrecognisable)


def rules_id(rules: Rules, state_type: type) -> str | LocalId:
    """The prefix of a game's keys in a user's cache. A class's own `version` stands for its code."""
    return Identity(rules, state_type).id_for()


def code_id(rules: Rules, state_type: type) -> str | LocalId:
    """An id like `rules_id`, which changes with a user's code whatever `version` says."""
    return Identity(rules, state_type, trust_versions=False).id_for()


def function_id(function: Any) -> str:
    """An id for a function and all that it reaches. It leaves out what no other process could recognise."""
    fingerprint = Fingerprint(trust_versions=True)
    with fingerprint.unless_too_deep():
        fingerprint.add(function)
        fingerprint.add_mentions()
    return fingerprint.hexdigest()


_nonces: dict[int, str] = {}


def _nonce(game: object) -> str:
    """A random text for one game object, whose `id` alone could pass to another once it is collected."""
    if id(game) not in _nonces:
        weakref.finalize(game, _nonces.pop, id(game), None)  # First, in case Ctrl-C comes between the two.
        _nonces[id(game)] = os.urandom(16).hex()
    return _nonces[id(game)]
