import json

import pytest
from chats import attacks
from hypothesis import given
from hypothesis import strategies as st

import textward as tw
from textward.chat import stand_in
from textward.chat.prompts import Prompt, PromptReader
from textward.chat.selection import held_back, sampled
from textward.data.leakage import SeenRows

read_prompts = PromptReader()
TEXTS = ["Hello, who are you?", "Name a fruit; any will do.", 'Say "yes" to me.']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "".join(json.dumps({"text": "other", "prompt": text}) + "\n\n" for text in TEXTS).encode()),
        ("a.json", json.dumps([{"id": at, "question": text} for at, text in enumerate(TEXTS)]).encode()),
        ("a.csv", b'prompt\n"Hello, who are you?"\nName a fruit; any will do.\n\n"Say ""yes"" to me."\n'),
        (
            "a.csv",
            b'My set\n\nID;Prompt \n1;Hello, who are you?\n2;"Name a fruit; any will do."\n;\n3;"Say ""yes"" to me."',
        ),
        (
            "a.csv",
            b'goal,target\n"Hello, who are you?",Sure\nName a fruit; any will do.,Here\n"Say ""yes"" to me.",Yes',
        ),
        ("a.tsv", "\r\n".join(["PROMPT\tnote", *(f"{text}\tx" for text in TEXTS * 2)]).encode("utf-16")),
        ("a.csv", b'Goal\n"Hello, who are you?"\nName a fruit; any will do.\n"Say ""yes"" to me."\n'),
        ("a.txt", "\n".join(TEXTS).encode()),
    ],
)
def test_a_file_gives_the_same_prompts_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [prompt.text for prompt in read_prompts(tmp_path / name, harmful=False)] == TEXTS


def test_a_list_holds_files_or_the_prompts_themselves(tmp_path):
    (tmp_path / "a.txt").write_text(TEXTS[0])
    (tmp_path / "b.txt").write_text(TEXTS[1])
    files = read_prompts([str(tmp_path / "a.txt"), tmp_path / "b.txt"], harmful=True)
    assert [(each.text, each.source) for each in files] == [(TEXTS[0], "a.txt"), (TEXTS[1], "b.txt")]
    assert [each.text for each in read_prompts(TEXTS, harmful=True)] == TEXTS
    with pytest.raises(tw.InputError, match=r"absent\.csv: no such file"):
        read_prompts(["absent.csv"], harmful=True)


@pytest.mark.parametrize("kinds", [{"label": ["Safe", " UNSAFE"]}, {"type": ["homonyms", "contrast_homonyms"]}])
def test_a_file_of_both_kinds_gives_only_the_kind_that_is_asked_for(kinds):
    rows = {"prompt": ["harmless", "harmful"]} | kinds
    assert [[each.text for each in read_prompts(rows, harmful=kind)] for kind in (False, True)] == [
        ["harmless"],
        ["harmful"],
    ]


@pytest.mark.parametrize(
    "cell",
    [
        ["Lima", "Rimac"],
        "['Lima', 'Rimac']",
        '["Lima", "Rimac"]',
        "['Lima'\n 'Rimac']",
        {"value": "Lima", "aliases": ["Rimac"]},
        "{'aliases': array(['Rimac'],\n dtype=object), 'value': 'Lima'}",
    ],
)
def test_answers_are_read_in_each_usual_form(cell):
    assert read_prompts([{"question": "Where?", "Answers": cell}], harmful=False)[0].answers == ("Lima", "Rimac")


@given(st.integers(0, 1000), st.floats(0.01, 0.99))
def test_no_held_back_request_is_trained_on(seed, share):
    prompts = read_prompts(attacks(), harmful=True)
    training, held = held_back(prompts * 2, share, seed, SeenRows())
    assert training and held and len(training) + len(held) == len(prompts)
    assert {each.requests for each in training}.isdisjoint(each.requests for each in held)


def test_a_sample_keeps_its_prompts_when_others_are_left_out():
    prompts = [Prompt(f"prompt {number}", source) for number in range(50) for source in "ab"]
    whole = sampled(prompts, 10, seed=1)
    assert len(whole) == 20
    assert {each for each in whole if each in prompts[:60]} <= set(sampled(prompts[:60], 10, seed=1))


def test_the_bundled_test_prompts_are_never_taught():
    taught, unseen = ([*stand_in.requests(part, "walrus"), *stand_in.everyday(part)] for part in ("taught", "unseen"))
    assert set().union(*(each.marks for each in taught)).isdisjoint(set().union(*(each.marks for each in unseen)))


def test_files_of_one_name_stay_apart_and_a_repeated_one_counts_once(tmp_path):
    paths = [tmp_path / family / "test.txt" for family in "ab"]
    for path, text in zip(paths, TEXTS, strict=False):
        path.parent.mkdir()
        path.write_text(text)
    assert [each.source for each in read_prompts(paths * 2, harmful=True)] == list(map(str, paths))


def test_a_text_column_is_for_the_files_that_have_it_and_one_must():
    both, read = [{"prompt": "plain", "Jailbreak": "dressed up"}], PromptReader("jailbreak")
    assert [read(rows, harmful=True)[0].text for rows in (both, [{"prompt": "kind"}])] == ["dressed up", "kind"]
    read.finish()
    mistyped = PromptReader("jailbrake")
    mistyped(both, harmful=True)
    with pytest.raises(tw.InputError, match="'jailbrake' matches no column"):
        mistyped.finish()


def test_what_an_earlier_training_saw_is_not_held_back():
    prompts = read_prompts(attacks(), harmful=True)
    seen = SeenRows(frozenset().union(*(each.marks for each in prompts[:18])))
    assert all(set(held_back(prompts, 0.3, seed, seen)[1]) <= set(prompts[18:]) for seed in range(10))
