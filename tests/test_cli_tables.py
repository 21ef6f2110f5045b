"""An empty cell never makes the commands read one column for another."""

import pytest
from internals import read_deals, read_positions

from gamesolve import InputError
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.hearts import deal

each_border = pytest.mark.parametrize("border", [",", ";", "\t", " , "])


def moves_in(text):
    return [moves for moves, _ in read_positions(ConnectFour(), text.split("\n"))]


@each_border
@pytest.mark.parametrize("empty", ["", '""', "' '", "\u201c\u201d", "\u200b"])
@pytest.mark.parametrize(
    "text",
    [
        "_|12",
        "_|12|_",
        "moves|score\n_|12",
        "moves|score\n_|4455",
        "moves|score\n4455|1\n_|_|12",
        "score|moves\n12|_",
        "score|moves\n12",
        "_|moves|score\n_|_|12",
        "_|moves|score\n12|_|_",
        "4455|1\n_|12",
        "4455\n_|12",
        "_|4455|1\n_|_|12",
        "4455|1\n_|4455|1\n_|12",
    ],
)
def test_a_row_without_moves_is_refused(text, empty, border):
    with pytest.raises(InputError, match=f"line {len(text.splitlines())}: .*the empty board"):
        moves_in(text.replace("_", empty).replace("|", border))


@pytest.mark.parametrize("text", ['"" 12', 'moves score\n"" 12', "moves score\n 12", "4455 1\n 12"])
def test_a_row_without_moves_is_refused_between_spaces_too(text):
    with pytest.raises(InputError, match="the empty board"):
        moves_in(text)


@each_border
@pytest.mark.parametrize(
    "text",
    [
        "4455|1\n12|3",
        "4455||1|\n||\n12||",
        '"4455"|""|"1"\n"12"|""',
        "|4455\n|12",
        "|4455|1\n|12|",
        "|4455\n12",
        "||4455|1\n|12|3",
        "Moves|Score\n4455|\n12|3",
        "moves|score\n4455 1\n12",
        "moves|score\n 4455|1\n 12",
        "moves\n4455|1\n12",
        "|moves|score\n|4455|1\n|12",
        "score|moves\n1|4455\n|12",
        "score|moves\n1|4455\nmoves|score\n12|3",
        '"4455|1"\n"12|3"',
    ],
)
def test_the_moves_are_found_among_empty_cells(text, border):
    assert moves_in(text.replace("|", border)) == ["4455", "12"]


@pytest.mark.parametrize("text", ["  4455\n  12", "4455\n  12", "  4455 1\n  12", '"4455" "1"\n"12" ""'])
def test_indentation_is_no_cell(text):
    assert moves_in(text) == ["4455", "12"]


@pytest.mark.parametrize("text", [",moves\n1,4,", ",moves,score\n4455,12"])
def test_a_column_that_the_header_does_not_name_is_not_read(text):
    with pytest.raises(InputError, match=r"line 2: .*at most a score"):
        moves_in(text)


@each_border
@pytest.mark.parametrize(
    "text",
    [
        "AH KH|2C 3C\nAS KS 2D 3D|",
        "|AS KS 2D 3D\nAH KH|2C 3C",
        '"AH,KH"|"2C,3C"\n""|"AS,KS,2D,3D"',
        '"AH,KH"|"2C,3C"\n"AS,KS"|"2D,3D"',
    ],
)
def test_a_deal_on_each_row_is_not_read_as_a_hand(text, border):
    with pytest.raises(InputError, match="could be one hand or two"):
        list(read_deals(text.replace("|", border).split("\n")))


@pytest.mark.parametrize("text", ["AH,KH;2C,3C\nAS,KS;2D,3D", '"AH KH" "2C 3C"\n"AS KS" "2D 3D"'])
def test_a_deal_on_each_row_is_seen_whatever_parts_its_cards(text):
    with pytest.raises(InputError, match="could be one hand or two"):
        list(read_deals(text.split("\n")))


@pytest.mark.parametrize(
    "text",
    [
        ",AH KH 2C 3C,\n,AS KS 2D 3D,",
        "AH,KH,,2C,3C\n\tAS\tKS\t2D\t3D",
        "AH KH,2C 3C\nAS KS 2D 3D",
        "4\nAH,KH;2C,3C\nAS KS 2D 3D;",
        "Alice,AH KH,2C 3C\nBob,AS KS 2D 3D,",
    ],
)
def test_a_hand_on_each_row_is_read_among_empty_cells(text):
    assert list(read_deals(text.split("\n"))) == [deal("AH KH 2C 3C", "AS KS 2D 3D")]
