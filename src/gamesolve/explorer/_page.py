"""Puts the positions, the style and the scripts together in one HTML file."""

import html
import json
import os
from collections.abc import Callable
from importlib import resources
from string import Template
from typing import Any, BinaryIO

import attrs

from gamesolve._core.checks import file_name
from gamesolve._core.options import check_options
from gamesolve._core.saving import replace_file
from gamesolve.explorer._positions import positions_of
from gamesolve.explorer._sources import Source, with_source

_PARTS = {"style": "page.css", "board": "board.js", "words": "words.js", "script": "page.js"}


@attrs.frozen
class Captions:
    """What the command line knows of a bundled game, and the rules do not say."""

    title: str = ""
    note: str = ""
    players: tuple[str, str] | None = None
    """Their names, beginning with the one on turn at the start."""
    first_wins_ties: bool = False
    show: Callable[[Any], str] | None = None


class Page:
    """A web page from `explore`. It shows itself in a notebook."""

    def __init__(self, title: str, data: dict[str, Any]) -> None:
        self._title, self._count = title, len(data["positions"])
        folder = resources.files("gamesolve.explorer")
        self._html = Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
            {place: folder.joinpath(name).read_text("utf-8") for place, name in _PARTS.items()},
            title=html.escape(title),
            # Without a `<`, no text of the game's can end the element that holds it.
            data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file, which is replaced whole or not at all."""

        def write(stream: BinaryIO) -> None:
            stream.write(self._html.encode(errors="backslashreplace"))

        replace_file(file_name(path), write)

    def _repr_html_(self) -> str:
        """A frame keeps the page's style, script and keys apart from the notebook's."""
        return (
            f'<iframe title="{html.escape(self._title)}" sandbox="allow-scripts" '
            f'style="width: 100%; height: 40rem; border: 0" srcdoc="{html.escape(self._html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Page of {self._count:,} position{'s' * (self._count != 1)} of {self._title}>"


def page_of(source: object, state: Any, max_states: int, captions: Captions | None = None) -> Page:
    check_options(max_states=max_states)
    given = captions or Captions()

    def make(view: Source) -> Page:
        game = view.rules.game
        data = positions_of(view, max_states, given.show or view.text_of)
        data |= {"note": given.note, "players": given.players, "firstWinsTies": given.first_wins_ties}
        return Page(given.title or type(game).__name__, data)

    return with_source(source, state, make)
