import csv
import pickle
import random
import shutil
from pathlib import Path

import pytest
from hearts_variants import HANDS, KEPT, REVISED, SpadesAreTrumps

from gamesolve import InputError, Solver, solve
from gamesolve.caches import SqliteCache
from gamesolve.games.hearts import Card, Hearts, Player, Suit, deal, verdict

with (Path(__file__).parent / "data" / "hearts.tsv").open() as file:
    DEALS = list(csv.DictReader(file, delimiter="\t"))


def test_the_solved_deals_with_the_value_of_every_lead(engine):
    solver = Solver(Hearts(), engine=engine)
    for row in DEALS:
        state, hearts = deal(row["alice"], row["bob"]), int(row["all_hearts"])
        after_leads = zip(row["alice"].split(), row["alice_hearts_after_each_lead"].split(), strict=True)
        assert solver.value(state) == hearts - 2 * int(row["alice_hearts"])
        assert solver.move_values(state) == {Card.parse(card): hearts - 2 * int(n) for card, n in after_leads}
    assert len(DEALS) == 82


@pytest.mark.parametrize(
    ("alice", "bob", "expected"),
    [
        ("AH JH 7S", "3H TD 5H", (4, 0, False)),  # The sample of Codeforces Gym 104531 G.
        ("2H", "3S", (1, 0, False)),
        ("2H 3H", "4H 5H", (0, 4, True)),
        ("2S 3S", "4D 5D", (0, 0, True)),
        ("AH KH 2S", "3H 4H 5H", (5, 0, False)),
    ],
)
def test_verdicts(alice, bob, expected):
    result = verdict(deal(alice, bob))
    assert (result.alice_hearts, result.bob_hearts, result.alice_wins) == expected


def test_a_verdict_counts_the_hearts_taken_and_the_one_on_the_table():
    state = Hearts().replay(deal("2H 3S", "4H 2S", leader=Player.BOB), [Card.parse("4H")])
    assert (state.turn, state.led, state.hand(Player.BOB)) == (
        Player.ALICE,
        Card.parse("4H"),
        (Card.parse("2S"),),
    )
    result = verdict(state, taken=(2, 0))
    assert (result.alice_hearts, result.bob_hearts, result.alice_wins) == (2, 2, True)


@pytest.mark.parametrize("taken", [(1,), (-1, 0), (0.5, 0), 3, (13, 0)])
def test_bad_counts_of_hearts_taken(taken):
    with pytest.raises(InputError, match="taken is"):
        verdict(deal("2H", "3S"), taken=taken)


def test_the_rules_follow_the_rule_book():
    """Random play beside a referee who holds real lists of cards."""
    game, rng = Hearts(), random.Random(0)
    for size in range(1, 27):
        cards = rng.sample(list(Card), 2 * size)
        hands, leader = [cards[:size], cards[size:]], Player.ALICE
        state = deal(*hands)
        while hands[leader]:
            assert state == deal(*hands, leader=leader) == pickle.loads(pickle.dumps(state))
            assert game.moves(state) == sorted(hands[leader])
            led = rng.choice(hands[leader])
            assert (game.reward(state, led), game.plays_again(state, led)) == (0, False)
            state, follower = game.play(state, led), Player(1 - leader)
            legal = [card for card in hands[follower] if card.suit is led.suit] or hands[follower]
            assert (game.moves(state), state.turn, state.led) == (sorted(legal), follower, led)
            card = rng.choice(legal)
            takes = card.suit is led.suit and card.rank > led.rank
            hearts = [led.suit, card.suit].count(Suit.HEARTS)
            assert (game.reward(state, card), game.plays_again(state, card)) == (
                -hearts if takes else hearts,
                takes,
            )
            hands[leader].remove(led)
            hands[follower].remove(card)
            state, leader = game.play(state, card), follower if takes else leader
        assert solve(game, state).move is None


def test_the_hints_change_no_value_on_deals_of_few_suits():
    class Plain(Hearts):
        def final_score(self, state):
            return 0

    rng = random.Random(1)
    hinted, plain = Solver(Hearts(), engine="compiled"), Solver(Plain(), engine="compiled")
    for _ in range(300):
        suits = [Suit.HEARTS, *rng.sample([Suit.CLUBS, Suit.DIAMONDS, Suit.SPADES], rng.randint(1, 3))]
        cards = rng.sample([card for card in Card if card.suit in suits], 14)
        state = deal(cards[:7], cards[7:])
        assert hinted.move_values(state) == plain.move_values(state)


def test_a_state_of_another_game_is_refused():
    with pytest.raises(InputError, match="HeartsState"):
        solve(Hearts(), ("AH", "2H"))


def test_play_and_reward_follow_a_subclass_that_says_who_takes_the_trick(engine):
    # Bob trumps both of Alice's hearts, or takes the first and leads a spade on which she throws the second.
    game, state = SpadesAreTrumps(), deal("AH TH", "QS 8S")
    assert game.replay(state, map(Card.parse, ("AH", "8S"))).turn is Player.BOB
    assert Solver(game, engine=engine).value(state) == 2


@pytest.mark.parametrize("game", KEPT + REVISED, ids=lambda game: type(game).__name__)
def test_only_a_subclass_that_overrides_plays_again_loses_what_was_stored(game, tmp_path):
    """The file holds what 0.1.0 proved for each of these games. Never write it again."""
    path = shutil.copy(Path(__file__).parent / "data" / "hearts-variants.db", tmp_path)
    with SqliteCache(path) as cache:
        solution = solve(game, deal(*HANDS), cache=cache, engine="python")
    fresh = solve(game, deal(*HANDS), engine="python")
    assert solution.value == fresh.value
    assert fresh.stats.nodes > 0
    assert solution.stats.nodes == (0 if any(game is kept for kept in KEPT) else fresh.stats.nodes)
