"""The nodes, jobs and table entries of a bot's searches, as structs of words.

job:    | JobView | history of good moves | walker | root | its children | theirs, for one of them | ...
node:   | NodeView | packed state | packed key, if the game has a `key` |
entry:  | EntryView | packed key |
"""

from typing import Any

from gamesolve._bot.searches.space import SearchJob, TreeNode
from gamesolve._runtime.kernel.intrinsics import constant
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.kernel.views import View, word

HISTORY_WORDS = 4096


def _view_of(record: type) -> Any:
    """A view with a word for each of the record's fields."""
    words = {
        name: word(None if kind is int else lambda: NodeView) for name, kind in record.__annotations__.items()
    }
    return type(f"{record.__name__}Words", (View,), {**words, "__module__": __name__})


class NodeView(_view_of(TreeNode)):  # type: ignore[misc]
    first: int = word()
    """The address of the node's first child."""
    untried: int = word()
    """No child before this index is still to be tried."""
    round: int = word()
    """How often the node's children have been gone through."""
    taken: int = word()
    """The last of the parent's rounds in which this node was tried."""
    history: int = word()
    """The address of the count in the history table for the move into this node."""
    is_hinted: int = word()
    hash: int = word()
    """The hash of the node's key, or 0 until the key has been found."""
    is_asked: int = word()


class JobView(_view_of(SearchJob)):  # type: ignore[misc]
    node_budget: int = word()
    """The count of nodes at which to pause."""
    effort: int = word()
    """How many more nodes and moves this call may take."""
    top: int = word()
    stack_end: int = word()
    arena: int = word()
    arena_end: int = word()
    suspect: int = word()
    """The address of the node that the rules last ran on."""
    is_contradicted: int = word()
    seed: int = word()
    hits: int = word()
    added: int = word()
    oracle: int = word()
    """The address of a function that asks the user's table and cache about a node, or 0."""
    asked: int = word()
    table: int = word()
    base: int = word()
    mask: int = word()
    """The table has `base * (mask + 1)` buckets."""
    age: int = word()
    is_shared: int = word()


class EntryView(View):
    lock: int = word()
    """The bucket's lock. Only its first entry uses this word."""
    hash: int = word()
    lower: int = word()
    upper: int = word()
    guess: int = word()
    visits: int = word()
    total: int = word()
    details: int = word()
    """| priority: 23 bits | best move + 1: 21 | depth: 16 | kind: 2 | asked: 1 |"""


WAYS = 2


def _key_offset(plan: Plan) -> int:
    return int(NodeView.size) + 8 * plan.state_words * plan.has_key


key_offset = constant(_key_offset)
node_bytes = constant(lambda plan: _key_offset(plan) + 8 * plan.key_words)
entry_bytes = constant(lambda plan: EntryView.size + 8 * plan.key_words)
key_words = constant(lambda plan: plan.key_words)
