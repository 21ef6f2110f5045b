"""Col on a grid held as a dict. `moves` tries each stone in the state that it is given, and takes it back."""

from gamesolve import LastMoveWins


def is_proper(stones):
    return not any(
        stones.get((r + dr, c + dc)) == colour
        for (r, c), colour in stones.items()
        for dr, dc in ((0, 1), (1, 0))
    )


class Col(LastMoveWins):
    def __init__(self, rows, columns):
        self.cells = [(r, c) for r in range(rows) for c in range(columns)]

    def start(self):
        return {"stones": {}, "turn": "black"}

    def moves(self, state):
        legal, stones = [], state["stones"]
        for cell in self.cells:
            if cell not in stones:
                stones[cell] = state["turn"]
                if is_proper(stones):
                    legal.append(cell)
                del stones[cell]
        return legal

    def play(self, state, cell):
        stones = state["stones"].copy()
        stones[cell] = state["turn"]
        return {"stones": stones, "turn": "white" if state["turn"] == "black" else "black"}
