import pytest

from textward.text.word_lists import is_function_word, is_negation, is_number_word, is_offensive, is_stop_word

CASES = [
    (is_stop_word, "the The NOT very should've wouldn we're don’t ma", "never would film cannot good"),
    (is_function_word, "the Never would however upon has", "film good really great"),
    (
        is_negation,
        "not No NEVER without nothing hardly don't don’t dont n't cannot isnt nicht keine pas n'est nunca 不 没",
        "note knot know sin plus point won haven don want 好",
    ),
    (is_number_word, "two Dozen million third twenty-one hundreds", "too tone one-sided film -"),
    (
        is_offensive,
        "shit SHITTY fucking bitches assholes retarded half-assed bullshit faggots",
        "class assess cocktail spices spiked screw queen spade title cumin Matsushita damning shiitake",
    ),
]


@pytest.mark.parametrize(("holds", "members", "others"), CASES)
def test_membership(holds, members, others):
    assert [word for word in members.split() if not holds(word)] == []
    assert [word for word in [*others.split(), "", "x" * 1_000_000, "\ud800"] if holds(word)] == []
