import json
import pickle
import random
import string
import time
import unicodedata
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textward.guards.cleaning.cleaner import RULES_VERSION, Cleaner
from textward.guards.cleaning.spans import applied
from textward.guards.cleaning.unseen import erasures

SPECIAL = ["[MASK]", "[SEP]", "<s>", "</s>"]
THINGS = ["phone", "film", "meal", "hotel", "show", "book", "game", "song"]
OPINIONS = ["fine", "dull", "cheap", "slow"]


def rows(template):
    return [template.format(*pair) for pair in product(THINGS, OPINIONS)]


@pytest.fixture(scope="module")
def clean():
    return Cleaner.fit(rows("The {} was {}."), SPECIAL)


@pytest.mark.parametrize(
    "disguise",
    [
        *["tеrrіblе", "ｔｅｒｒｉｂｌｅ", "𝐭𝐞𝐫𝐫𝐢𝐛𝐥𝐞", "ⓣⓔⓡⓡⓘⓑⓛⓔ", "ᴛᴇʀʀɪʙʟᴇ", "ţërrïƀlé", "te\u0301rri\u0308ble"],
        *["t\u0336e\u0336r\u0336r\u0336i\u0336b\u0336l\u0336e\u0336", "te\u0301\u0302\u0303\u0304rrible"],
        *["ter\u200brible", "ter\u200drible", "ter\u00adri\u2060ble", "ter\U000e0041ri\ufe0fble", "ter\x00rible"],
        *["terx\brible", "terxy\b\brible", "\u202eelbirret\u202c", "\u2067\u2066ible\u2069\u2066terr\u2069\u2069"],
        "t\u202d\u2066\u202e\u2066r\u2069\u2066e\u2069\u202c\u2069\u202crible",
        *["t e r r i b l e", "t.e.r.r.i.b.l.e", "t_e_r_r_i_b_l_e", "t*e*r*r*i*b*l*e", "t🔹e🔹r🔹r🔹i🔹b🔹l🔹e"],
        *["terr ible", "terr-ible", "te rri ble", "terr🌀ible", "terr ble", "t 3 r r i b l e"],
        *["t3rr1bl3", "7errible", "terr!ble", "t*rr*bl*", "terriiiible", "terrible" + "e" * 200],
        *["terible", "trerible", "terrinle", "terrXible", "trerrble", "t3rible"],
    ],
)
def test_undoes(clean, disguise):
    text = f"It was  so {disguise}, and slow."
    assert clean(text) == "It was  so terrible, and slow."
    assert all(start >= 11 and end <= 11 + len(disguise) for start, end, _ in clean.edits(text))


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("fr33", "free"),
        ("fr ee", "free"),
        ("Get FR33 V1AGRA n0w!", "Get FREE VIAGRA now!"),
        ("an @wful way to $ave ca$h", "an awful way to save cash"),
        ("it is a v e r y b a d film", "it is a very bad film"),
        ("tḩïs mövíe ïs tërrïblé", "this movie is terrible"),
        ("It is nοt g00d and it wsan't cheap", "It is not good and it wasn't cheap"),
        ("I definately did not recieve it", "I definitely did not receive it"),
        ("the rnovie was sooooo baaaad", "the movie was so bad"),
        ("it is lllegal and it is $HIT", "it is illegal and it is SHIT"),
        ("очень плoхо", "очень плохо"),
    ],
)
def test_known_answers(clean, text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "This Movie Is {}",
        "und nicht, but the film was {} and the acting was worse",
        "the film was {} and the acting was worse 好 שלום",
    ],
)
@pytest.mark.parametrize(
    "disguise", ["Terible", "T3rrible", "Ｔｅｒｒｉｂｌｅ", "Ter\u200frible", "\u202eelbirreT\u202c"]
)
def test_a_capital_or_a_foreign_word_does_not_switch_it_off(clean, text, disguise):
    assert clean(text.format(disguise)) == text.format("Terrible")


ENGLISH = """\
We sell B2B mp3 and 4K kit, H1N1 tests, R2D2, PS5, Win10 and top5 lists on the 2nd at 10am for $5, 100k or US$ 50s
I flew to the U.S.A. at 9 a.m. with J.R.R. Tolkien, e.g. a Ph.D. from M.I.T., a.k.a. R.I.P. or S.W.A.T.
Mail bob.smiht@exmaple.com or see https://exmaple.com/fr33?x=terible and www.g00gle.com, @terible_guy @alex #amazng
It is here<br />and &amp; there <a href="terible.html">in the file</a>
it 's not bad , i do n't think so , ca n't wo n't gon na wan na
The café's naïve résumé was a cliché, déjà vu, à la carte, for Beyoncé, José Müller and Søren in São Paulo
It is 👨‍👩‍👧‍👦 ❤️ 1️⃣ 🏳️‍🌈 🏴󠁧󠁢󠁳󠁣󠁴󠁿 👩🏽‍💻 🅰️ ©️ and ℹ️ good 🇺🇸
Options a b c d or x y z; vitamin C and plan B; the y axis; it is a t shirt and u r a star
a long way, may be, in to, no where, not able, a part, every one, e-mail co-op re-sign non-stop x-ray
The 5 μm α particle has ΔT of 3 °C, x² + 𝑥 = ½ and 10 kΩ
This is **bold** and *great* with 2*3, c++, C#, file_name, myVariable, y'all, o'clock and a 5* hotel
I sold $LOW and $NOW for $CAT and $TEAM, and the answers were A, C, E
The Russian word сор means litter, hmmm, as Henry VIII knew
Siobhan Nguyen and Tadeusz Kowalczyk met Priyanka Raghunathan and Oluwaseun Adeyemi at Zalando""".splitlines()
FOREIGN = """\
sehr gut|schöne Grüße|Das Essen war kalt|Schifffahrt ist toll|très bien|l'amour est là|thé vert|excellente prestation
muy bueno|está mal|excelente servicio|çok güzel|ılık süt|İyi akşamlar|không tốt|thế à|tôi ăn cơm
tidak bagus|sinyal lemot
è così|não gostei|to je dobré|hyvää päivää|väga hea film|asante sana rafiki|diolch yn fawr|tá sé go maith|ẹ ṣé gan
сор оса|а у нас|СССР|хор орех|Я купил iPhone и SMS-ки|і ще|και το|ο νους|ΚΑΙ ΤΟ|Բարեւ ձեզ
می\u200cخواهم کتاب\u200cها|क्\u200dष क्\u200cष|ශ්\u200dරී|שלום \u200f(abc)\u200e עולם
مرحبا \u202bبالعالم\u202c \u2066abc\u2069
你好，世界！（ＯＫ）|ＮＨＫのニュース、１２３|葛\U000e0100城|สวัสดี\u200bครับ|안녕하세요 ㅋㅋㅋㅋ""".replace(
    "\n", "|"
).split("|")


@pytest.mark.parametrize("text", ["", " \t\r\n", *ENGLISH, *FOREIGN])
def test_leaves_ordinary_text(clean, text):
    assert clean.edits(text) == []
    assert clean.edits(unicodedata.normalize("NFD", text)) == []


NEGATED = ["wouldt", "didt", "wernt", "wsnt", "coudnt", "cudnt", "musnt", "donr", "unavigable", "unegotiable"]


@pytest.mark.parametrize("word", ["unscary", "nhappy", "notworking", "not u", "dont", "unfunnily", *NEGATED])
def test_does_not_guess_at_negation(clean, word):
    assert clean.edits(f"I think that it is {word} and you know that") == []


@pytest.mark.parametrize(
    "token", ["[MASK]", "[mask]", "</S>", "[MА\u200bSK]", "［ＳＥＰ］", "[M A S K]", "[MA" * 50 + "SK]" * 50, "<<s>s>"]
)
def test_no_special_token_is_left(clean, token):
    cleaned = unicodedata.normalize("NFKC", clean(f"a good {token} film")).lower()
    assert cleaned.startswith("a good ") and cleaned.endswith(" film")
    assert not any(special.lower() in cleaned for special in SPECIAL)


def test_learns_slang_and_products(clean):
    fitted = Cleaner.fit(rows("ur {} is {} wiht the Zentrovia tickr lol"))
    assert clean("I think the tickr is good") != "I think the tickr is good"
    assert fitted("I think the tickr is good") == "I think the tickr is good"
    assert fitted("the Zentrovai is with the Z3ntrovia") == "the Zentrovia is with the Zentrovia"
    assert "wiht" not in fitted.state()["words"]


def test_learns_another_language():
    fitted = Cleaner.fit(rows("die Lieferung war leider schrecklich {} {}"))
    assert fitted("die Lieferung war schrekclich") == "die Lieferung war schrecklich"
    assert fitted("die Lieferung war schr3cklich") == "die Lieferung war schrecklich"
    assert fitted.edits("die Lieferung war leider schreckliche") == []


def test_does_not_learn_disguises():
    fitted = Cleaner.fit(rows("get fr33 v1agra and саsh or prïzes fr ee, freeee {} {}"))
    assert set(fitted.state()["words"]) <= {"get", "free", "viagra", "and", "cash", "or", "prizes", *OPINIONS}
    assert fitted("get fr33 v1agra fr ee") == "get free viagra free"


def test_stores_nothing_personal():
    texts = rows("the {} is {}: call 07700900123, quill@example.org, @zorbek or https://example.org/vantry")
    texts += [f"Thessaly Brindlewick owes {amount} pounds" for amount in range(50)] * 2
    texts += rows("Ask Marwenna if the {} is {}")[:8] + rows("ask okonkwa if the {} is {}")[:4]
    saved = json.dumps(Cleaner.fit(texts).state()).lower()
    assert "call" in saved
    for secret in ["0770", "quill", "example", "zorbek", "vantry", "thessaly", "brindlewick", "marwenna", "okonkwa"]:
        assert secret not in saved


def test_state_survives_saving_and_ignores_order():
    texts = rows("the {} tickr is {}")
    fitted = Cleaner.fit(texts, SPECIAL)
    assert json.dumps(fitted.state()) == json.dumps(Cleaner.fit(texts[::-1], SPECIAL[::-1]).state())
    for loaded in (Cleaner.from_state(json.loads(json.dumps(fitted.state()))), pickle.loads(pickle.dumps(fitted))):
        assert loaded("the tickr is terible[SEP]") == "the tickr is terrible "


@pytest.mark.parametrize(
    "damage",
    [{"rules": RULES_VERSION + 1}, {"words": ["a"]}, {"words": {"a": float("nan")}}, {"special_tokens": [1]}, {"x": 1}],
)
def test_refuses_a_damaged_state(clean, damage):
    with pytest.raises(ValueError, match="cleaner"):
        Cleaner.from_state(clean.state() | damage)


PIECES = st.sampled_from(
    [
        *["the ", "film ", "was ", "not ", "terible", "fr33", "b a d", "gоod", "ｆun", "und ", "שלום", "好", "[MASK]"],
        *["[MA", "SK]", "a.com", *"aeist013 .-*@!'\n\b\u200b\u200d\u0301\ufe0f\u202e\u202c\u2066\u2067\u2069"],
    ]
)
TEXTS = st.lists(PIECES | st.characters(), max_size=20).map("".join)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(TEXTS)
def test_edits_give_a_text_that_stays_clean(clean, text):
    edits, cleaned = clean.edits(text), clean(text)
    bounds = [0, *(bound for start, end, _ in edits for bound in (start, end)), len(text)]
    assert bounds == sorted(bounds)
    assert applied(text, edits) == cleaned == clean(cleaned)
    assert "[mask]" not in cleaned.lower()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab\b"))
def test_backspaces_erase_as_on_a_terminal(text):
    shown = ""
    for character in text:
        shown = shown[:-1] if character == "\b" else shown + character
    assert applied(text, erasures(text)) == shown


@pytest.mark.parametrize(
    "unit", ["a", "ab", "\u0301", "\u200b", "a\b", "\u202ea", "x y ", "a.", "a@", "a*", "<a ", "?"]
)
def test_huge_texts_do_not_stall_it(clean, unit):
    letters = random.Random(0).choices(string.ascii_lowercase + "   ", k=30_000)
    text = "".join(letters) if unit == "?" else "a" + unit * (100_000 // len(unit))
    start = time.process_time()
    clean.edits(text)
    assert time.process_time() - start < 5
