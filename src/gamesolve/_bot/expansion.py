"""One state's expansion by a bot's compiled searches, for a spot check."""

import ctypes
from typing import Any

from gamesolve._bot.kernel.views import HISTORY_WORDS, JobView, NodeView, key_offset, node_bytes
from gamesolve._bot.python_scale import PythonScale
from gamesolve._bot.searches.scale import score_of
from gamesolve._bot.searches.space import ALL, CANDIDATES, CHECK, DONE
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.spot_checks import SCRATCH_ARENA_BYTES, SCRATCH_CHILDREN, Expansion
from gamesolve._tables import expansion as exploring


def expand(executable: Executable, packed: bytes) -> list[Expansion]:
    """Expand the state by each copy of the rules in the program: the searches', and that for tables."""
    rules = executable.rules
    coverages = [ALL] if rules.candidates is None else [ALL, CANDIDATES]
    found = [each for coverage in coverages if (each := _expand(executable, packed, coverage))]
    return found + (exploring.expand(executable, packed) if rules.chances is None else [])


def _expand(executable: Executable, packed: bytes, coverage: int) -> Expansion | None:
    program, rules = executable.program, executable.rules
    size = node_bytes(program.plan)
    pages, nodes = Pages(SCRATCH_ARENA_BYTES), Pages((1 + SCRATCH_CHILDREN) * size)
    job: Any = JobView(pages.address + 8)
    root: Any = NodeView(nodes.address)
    pages.words[0], job.node, job.top, job.stack_end = CHECK, root, root.address + size, nodes.end
    job.arena, job.arena_end = job.address + JobView.size + 8 * HISTORY_WORDS, pages.end
    root.lower, root.upper, root.coverage = -OPEN, OPEN, coverage
    ctypes.memmove(root.address + NodeView.size, packed, len(packed))
    if executable.call(pages.address) != DONE:
        return None
    space = PythonScale(rules).space  # type: ignore[arg-type]
    own = {
        "key": rules.key and program.key_at(root.address + key_offset(program.plan)),
        "bounds": tuple(None if abs(b) == OPEN else score_of(space, b) for b in (root.lower, root.upper)),
    }
    if abs(root.guess) < OPEN - 1:  # `evaluate` is cut down to a word.
        own["final_score" if root.kind else "evaluate"] = root.guess
    children = [
        {"play": program.state_at(child.address + NodeView.size), "reward": child.reward}
        | {"plays_again": child.again, "chances": child.weight}
        | ({"priority": child.rank} if root.count > 1 else {})
        for child in map(NodeView, range(root.address + size, job.top, size))
    ]
    return Expansion(own, children, is_of_candidates=coverage == CANDIDATES)
