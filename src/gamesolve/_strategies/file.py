"""A strategy's file: a header and then one node a line, all JSON. See docs/strategies.md."""

import json
import os
import stat
from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

from gamesolve._core.saving import replace_file
from gamesolve._core.text import brief
from gamesolve._strategies.graph import MAX_POSITIONS, Graph
from gamesolve._strategies.names import name_of
from gamesolve.errors import CacheError

Node = dict[str, int]
"""The name of each move that is provided for, with the number of the node that follows it."""

_FORMAT, _VERSION = "gamesolve strategy", 1
_MAX_BYTES, _MAX_LINE = 500_000_000, 20_000_000
_MAX_BLANK_LINES = 100  # In a row.


def write_file(path: str, graph: Graph, score: int) -> None:
    def write(stream: BinaryIO) -> None:
        for record in _records(graph, score):
            try:
                line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
            except ValueError:
                raise CacheError(f"cannot save {path}: the score {brief(score)} is too long") from None
            if len(line) > _MAX_LINE or stream.tell() + len(line) > _MAX_BYTES:
                raise CacheError(
                    f"cannot save {path}: a strategy's file has at most {_MAX_BYTES:,} bytes, and "
                    f"{_MAX_LINE:,} in a line"
                )
            stream.write(line)

    replace_file(path, write)


def _records(graph: Graph, score: int) -> Iterator[dict[str, Any]]:
    """The header, and the nodes breadth first. All finished games share one node."""
    reached, nodes = graph.reached(), dict[int | None, int]()
    number = {at: nodes.setdefault(at if graph.edges[at] else None, len(nodes)) for at in reached}
    on_turn = graph.is_ours[0]
    yield {"format": _FORMAT, "version": _VERSION, "on_turn": on_turn, "score": score, "nodes": len(nodes)}
    for position in nodes:
        if position is None:
            yield {}
            continue
        node = {name_of(move): number[target] for move, _, target in graph.edges[position]}
        if graph.is_ours[position] or len(node) < len(graph.edges[position]):
            _require_distinct_names(graph, position, node)
        yield node


def _require_distinct_names(graph: Graph, position: int, node: Node) -> None:
    """Moves may share a name only if they do the same, as when one is listed twice."""
    named: dict[str, Any] = {}

    def effect(move: Any) -> object:
        child, gain, is_ours = graph.step(position, move)
        return graph.identity(child, is_ours), gain

    for move in graph.legal_moves(position):
        if (name := name_of(move)) in node:
            if name in named and effect(named[name]) != effect(move):
                raise CacheError(
                    f"a strategy's file cannot tell the moves {brief(named[name])} and {brief(move)} apart, "
                    f"since both have the value {name}"
                )
            named[name] = move


def read_file(path: str, on_turn: bool) -> tuple[int, list[Node]]:
    """The score that a file states, and its nodes. They are well formed, but nothing is proved yet."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise CacheError(f"cannot open the strategy {path}, which is not an ordinary file")
        if status.st_size > _MAX_BYTES:
            raise CacheError(f"{path} has {status.st_size:,} bytes; a strategy has at most {_MAX_BYTES:,}")
        with open(path, encoding="utf-8-sig") as stream:
            score, count = _read_header(stream, path, on_turn)
            return score, _read_nodes(stream, path, count)
    except OSError as error:
        raise CacheError(f"cannot open the strategy {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise CacheError(f"{path} is damaged or is not a gamesolve strategy (it is not UTF-8 text)") from None


def _read_line(stream: TextIO) -> str:
    """The next line that is not blank, cut off at the limit. It is empty at the end of the file."""
    for _ in range(_MAX_BLANK_LINES + 1):
        line = stream.readline(_MAX_LINE)
        if not line.isspace() or len(line) == _MAX_LINE:
            break
    return line


def _read_object(stream: TextIO) -> dict[str, Any] | None:
    """The next line, if it is a JSON object."""
    line = _read_line(stream)
    try:
        found = json.loads(line) if len(line) < _MAX_LINE or line.endswith("\n") else None
    except (ValueError, RecursionError):
        return None
    return found if type(found) is dict else None


def _read_header(stream: TextIO, path: str, on_turn: bool) -> tuple[int, int]:
    header = _read_object(stream)
    if header is None or header.get("format") != _FORMAT:
        raise CacheError(f"{path} is damaged or is not a gamesolve strategy (it has no header)")
    version, side, score, count = map(header.get, ("version", "on_turn", "score", "nodes"))
    if type(version) is int and version > _VERSION:
        raise CacheError(
            f"{path} has format version {brief(version)}, from a newer gamesolve; this one reads up to "
            f"version {_VERSION}"
        )
    if type(version) is not int or version < 1 or type(side) is not bool or type(score) is not int:
        raise CacheError(f"{path} is damaged (its header needs on_turn, and an integer version and score)")
    if type(count) is not int or not 1 <= count <= MAX_POSITIONS:
        raise CacheError(f"{path} is damaged (it states {brief(count)} nodes, not 1 to {MAX_POSITIONS:,})")
    if side != on_turn:
        player = "on turn" if side else "not on turn"
        raise CacheError(f"{path} is a strategy for the player who is {player}; load it with on_turn={side}")
    return score, count


def _read_nodes(stream: TextIO, path: str, count: int) -> list[Node]:
    nodes: list[Node] = []
    names: dict[str, str] = {}  # One copy of each.
    highest = 0
    for number in range(count):
        node = _read_object(stream)
        if node is None or not all(type(target) is int and 0 <= target < count for target in node.values()):
            raise CacheError(f"{path} is damaged (node {number:,} is missing or malformed)")
        if number > highest:
            raise CacheError(f"{path} is damaged (no move leads as far as node {number:,})")
        highest = max(highest, max(node.values(), default=0))
        nodes.append({names.setdefault(name, name): target for name, target in node.items()})
    if _read_line(stream):
        raise CacheError(f"{path} is damaged (it goes on after its {count:,} nodes)")
    return nodes
