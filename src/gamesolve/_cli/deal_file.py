"""Files of Hearts deals: a hand on each line, a table with a deal on each row, or PBN."""

from collections.abc import Iterable, Iterator
from typing import Literal

from gamesolve import InputError
from gamesolve._cli.hand_lines import read_hand_lines, starts_a_deal
from gamesolve._cli.lines import blamed_on
from gamesolve._cli.pbn import is_pbn, read_pbn
from gamesolve._cli.tables import Header, find_heading, header_on
from gamesolve.games.hearts import HeartsState, deal


def read_deals(lines: Iterable[str]) -> Iterator[HeartsState]:
    """Each deal as soon as its last line has been read. An `InputError` gives the line's number."""
    heading, lines = find_heading(lines, _heading_on, starts_a_deal)
    if heading is None:
        yield from read_hand_lines(lines)
        return
    state = None
    for state in read_pbn(lines) if heading == "PBN" else _read_table(heading, lines):
        yield state
    if state is None and heading == "PBN":
        raise InputError('the input has no deal; expected a PBN tag such as [Deal "N:7.AJ.. .53.T. - -"]')
    if state is None and heading != "PBN":
        raise InputError(f"line {heading.line}: the header is followed by no deal")


def _heading_on(text: str, line: int) -> Header | Literal["PBN"] | None:
    return "PBN" if is_pbn(text) else header_on(text, line, ("alice", "bob"))


def _read_table(header: Header, lines: Iterable[str]) -> Iterator[HeartsState]:
    for number, hands in header.rows(lines):
        with blamed_on(number):
            state = deal(*hands)
            if not state.hand(state.turn):
                raise InputError("the row has no card in the columns alice and bob")
        yield state
