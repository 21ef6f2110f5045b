"""Names for a game's rules, so that nothing proved or compiled for one game is used for another."""

import os
import weakref

import attrs

from gamesolve._core.rules import Rules
from gamesolve._identity.anatomy import game_classes, version_of
from gamesolve._identity.fingerprint import Fingerprint
from gamesolve._identity.naming import is_library_class


@attrs.frozen
class LocalId:
    """The id of rules that cannot be encoded. It belongs to one game object in one process."""

    token: str
    reason: str = attrs.field(eq=False)


def rules_id(rules: Rules, state_type: type) -> str | LocalId:
    """The prefix of a game's keys in a user's cache. A class's own `version` stands for its code."""
    return _identify(rules, state_type, trust_versions=True)


def code_id(rules: Rules, state_type: type) -> str | LocalId:
    """Like `rules_id`, but it changes with a user's code whatever `version` says."""
    return _identify(rules, state_type, trust_versions=False)


def _identify(rules: Rules, state_type: type, *, trust_versions: bool) -> str | LocalId:
    game = rules.game
    pinned = trust_versions and all(version_of(cls) is not None for cls in game_classes(type(game)))
    fingerprint = Fingerprint(trust_versions=trust_versions, skip_class_code=pinned)
    try:
        fingerprint.add((type(game), rules.hints))
        # Rules may call a state's methods without ever naming its class.
        if not pinned and not is_library_class(state_type):
            fingerprint.add(state_type)
        fingerprint.add_parameters(game)
        fingerprint.add_mentions()
    except RecursionError:
        fingerprint.obstacle = "data that is nested too deeply"
    if fingerprint.obstacle is None:
        return fingerprint.hexdigest()
    return LocalId(fingerprint.hexdigest() + _nonce(game), fingerprint.obstacle)


_nonces: dict[int, str] = {}


def _nonce(game: object) -> str:
    """A word for this one object. Its `id` alone could pass to another game once it is collected."""
    if id(game) not in _nonces:
        _nonces[id(game)] = os.urandom(16).hex()
        weakref.finalize(game, _nonces.pop, id(game), None)
    return _nonces[id(game)]
