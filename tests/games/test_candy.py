import itertools
import random

import pytest

from gamesolve import InputError, LimitError, Solver, grundy, solve
from gamesolve.games.candy import Boxes, Candy, Move, always_wins, is_winning, losing_starts, winning_move
from gamesolve.testing import reference_value

GAME = Candy()
HUGE = 10**5000


def starts(total):
    return [Boxes(a, b, total - a - b) for a in range(1, total) for b in range(1, total - a)]


@pytest.fixture(scope="module")
def won():
    """Whether each position of up to 48 candies is won, from the rules alone. Every move loses candies."""
    result = {}
    for total in range(3, 49):
        for boxes in starts(total):
            result[boxes] = not all(result[GAME.play(boxes, move)] for move in GAME.moves(boxes))
    return result


def test_the_moves_of_a_small_position():
    reached = {move: GAME.play(Boxes(1, 2, 3), move) for move in GAME.moves(Boxes(1, 2, 3))}
    assert reached == {
        (0, 1, 1): Boxes(1, 1, 3),
        (0, 2, 1): Boxes(1, 2, 2),
        (0, 2, 2): Boxes(2, 2, 1),
        (1, 2, 1): Boxes(1, 1, 2),
        (1, 2, 2): Boxes(1, 2, 1),
        (2, 1, 1): Boxes(1, 1, 1),
    }


def test_the_closed_form_and_its_move_match_the_rules(won):
    for boxes, wins in won.items():
        move = winning_move(boxes)
        assert is_winning(boxes) == wins == (move is not None)
        if wins:
            assert not won[GAME.replay(boxes, [move])]


def test_the_closed_form_matches_reference_value():
    class Audit(Candy):
        """From `None` a move picks any position and a side, and is worth the closed form's error there.

        So one minimax covers every position, and gives the largest error.
        """

        def moves(self, state):
            positions = itertools.chain.from_iterable(map(starts, range(3, 25)))
            return GAME.moves(state) if state else itertools.product(positions, (True, False))

        def play(self, state, move):
            return GAME.play(state, move) if state else move[0]

        def plays_again(self, state, move):
            return not state and move[1]

        def reward(self, state, move):
            return 0 if state else -1 if is_winning(move[0]) == move[1] else 1

        def validate(self, state):
            pass

    assert reference_value(Audit(), None) == 0


def test_totals_match_the_rules(won):
    for total in range(3, 49):
        lost = [boxes for boxes in starts(total) if not won[boxes]]
        assert list(losing_starts(total)) == [boxes for boxes in lost if boxes.a <= boxes.b <= boxes.c]
        assert always_wins(total) == (not lost)


def test_the_solver_and_grundy_match_the_rules(won):
    solver = Solver(GAME, engine="python")
    for boxes in itertools.chain.from_iterable(map(starts, range(4, 14))):
        solution = solver.solve(boxes)
        assert solution.value == (1 if won[boxes] else -1)
        assert solution.move in GAME.moves(boxes)
        assert (grundy(GAME, boxes) != 0) == won[boxes]


def test_a_win_is_not_put_off():
    for counts in itertools.permutations((1, 2, 4)), itertools.permutations((1, 2, 3)):
        for boxes in itertools.starmap(Boxes, counts):
            assert GAME.play(boxes, solve(GAME, boxes).move) == Boxes(1, 1, 1)


def test_the_finished_game():
    solution = solve(GAME, Boxes(1, 1, 1))
    assert (solution.value, solution.move) == (-1, None)


def test_huge_boxes_need_no_search():
    rng = random.Random(1)
    positions = [Boxes(10**100, 3, 7**90), Boxes(HUGE, 3 * HUGE, 5 * HUGE), Boxes(1, 1, HUGE + 1)]
    positions += [Boxes(*(rng.getrandbits(300) + 1 << rng.randrange(2) for _ in "abc")) for _ in range(50)]
    for boxes in positions:
        solution = solve(GAME, boxes, node_limit=0)
        assert solution.value == (1 if is_winning(boxes) else -1)
        assert is_winning(GAME.replay(boxes, [solution.move])) != is_winning(boxes)


def test_a_line_from_huge_boxes_reaches_the_end():
    boxes = Boxes(10**100, 3 * 10**101, 6**120)
    line = Solver(GAME).best_line(boxes)
    assert GAME.replay(boxes, line) == Boxes(1, 1, 1)
    assert len(line) % 2 == 1


def test_the_moves_of_huge_boxes_are_not_listed():
    with pytest.raises(LimitError, match="too many to list"):
        Solver(GAME).move_values(Boxes(HUGE, 3, 5))


def test_huge_totals():
    assert always_wins(2**20_000)
    assert not always_wins(HUGE)
    assert list(losing_starts(2**20_000)) == []
    assert next(losing_starts(HUGE)) == Boxes(2**5000, 2**5000, HUGE - 2**5001)


def test_huge_numbers_print():
    digits = "1" + "0" * 5000
    assert GAME.show(Boxes(HUGE, 2, 3)) == f"({digits}, 2, 3)"
    assert repr(Boxes(HUGE, 2, 3)) == f"Boxes(a={digits}, b=2, c=3)"
    assert repr(Move(0, 1, HUGE)) == f"Move(empty=0, split=1, take={digits})"


@pytest.mark.parametrize("count", [0, -1, 2.0, True, "3", None, -HUGE, (HUGE,)], ids=range(8))
def test_bad_counts_are_refused(count):
    for counts in (count, 1, 1), (1, count, 1), (1, 1, count):
        with pytest.raises(InputError, match=r"^a box holds .{1,100}; expected an integer of 1 or more"):
            Boxes(*counts)


@pytest.mark.parametrize("function", [always_wins, losing_starts])
@pytest.mark.parametrize("total", [2, 0, -4, 8.0, True])
def test_bad_totals_are_refused_at_once(function, total):
    with pytest.raises(InputError, match="3 or more"):
        function(total)


@pytest.mark.parametrize("function", [is_winning, winning_move, Solver(GAME).solve])
def test_a_tuple_is_not_boxes(function):
    with pytest.raises(InputError, match=r"Boxes\(7, 8, 17\), not \(1, 2, 3\)"):
        function((1, 2, 3))


def test_replay_accepts_exactly_the_legal_moves():
    boxes = Boxes(1, 2, 4)
    for move in [*itertools.product(range(-1, 5), repeat=3), None, "abc", (0, 1), (0, 2, 1.5)]:
        if move in GAME.moves(boxes):
            assert GAME.replay(boxes, [move]) == GAME.play(boxes, Move(*move))
        else:
            with pytest.raises(InputError, match=r"move 1, .* is not legal"):
                GAME.replay(boxes, [move])


def test_changed_rules_drop_the_closed_form():
    class TakeOne(Candy):
        def moves(self, state):
            return (move for move in super().moves(state) if move.take == 1)

    class Misere(Candy):
        def final_score(self, state):
            return 1

    assert solve(Misere(), Boxes(1, 1, 2), engine="python").value == -1
    with pytest.raises(InputError, match="not legal"):
        TakeOne().replay(Boxes(1, 1, 4), [Move(0, 2, 2)])
