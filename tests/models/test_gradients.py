import pytest
import torch
from parts import save_tiny_model

import textward as tw
from textward.data.sample import REVIEWS
from textward.models.slopes import Swaps
from textward.text.edits import Edit, apply_edits, moved_spans


@pytest.mark.parametrize("toward", [False, True])
@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "albert", "gpt2"])
def test_a_gain_is_the_slope_of_the_margin_on_the_way_to_the_new_word(tmp_path, family, toward):
    model = tw.load(save_tiny_model(tmp_path, family, initializer_range=0.2), device="cpu")
    queries = [
        Swaps(("the film was good",), 1, toward, [(0, 4, 8), (0, 13, 17)], [[], ["bad", "good"]]),
        Swaps(("the film was quite good",), 0, toward, [(0, 0, 3)], [["film"]]),
    ]
    slopes = model.gradient("float32")(queries)[0]

    network, table = model.model.double(), model.model.get_input_embeddings()
    ids, other = (torch.tensor([model.encoder.encode([(f"the film was {w}",)])[0].ids]) for w in ("good", "bad"))

    def margin(step):
        logits = network(inputs_embeds=torch.lerp(table(ids), table(other), step)).logits[0].detach()
        return float(logits[1] - logits[0]) * (1 if toward else -1)

    assert slopes.gains[1] == pytest.approx([(margin(1e-5) - margin(-1e-5)) / 2e-5, 0], rel=1e-3, abs=1e-5)
    assert len(slopes.gains[0]) == 0
    assert (slopes.importance > 0).all()


def test_spans_follow_their_words_through_edits():
    fields, edits = (
        ("a good film", "the fine cast"),
        [Edit(0, 2, 6, "ok"), Edit(1, 0, 3, "these"), Edit(1, 9, 13, "crews")],
    )
    spans = moved_spans([(0, 0, 1), (0, 2, 6), (0, 7, 11), (1, 4, 8), (1, 9, 13)], edits)
    assert [apply_edits(fields, edits)[at][start:end] for at, start, end in spans] == [
        "a",
        "ok",
        "film",
        "fine",
        "crews",
    ]


def test_the_gradient_search_asks_less_than_pwws_and_finds_as_much(distilbert):
    rows = sorted(((row.text, row.label) for row in tw.read(REVIEWS)), key=lambda row: len(row[0]))[100:110]
    ours, pwws = (tw.audit(distilbert, rows, attacks=name, limits="stock").summary for name in ("gradient", "pwws"))
    assert ours.attack_success_rate >= pwws.attack_success_rate - 0.06
    assert ours.mean_queries < pwws.mean_queries / 2


def test_an_encoder_decoder_has_gradients_too(tmp_path):
    sizes = {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "decoder_layers": 1, "decoder_attention_heads": 4}
    model = tw.load(save_tiny_model(tmp_path, "bart", eos_token_id=3, **sizes))
    label = model.predict("a good film")[0].label
    [record] = tw.audit(model, [("a good film", label)], effort="quick").records
    assert record.stage_queries["auto/gradient"] > 0


def test_a_word_gains_nothing_by_itself_where_token_vectors_are_scaled(tmp_path):
    sizes = {"num_key_value_heads": 4, "head_dim": 8}
    model = tw.load(save_tiny_model(tmp_path, "gemma", **sizes))
    [slopes] = model.gradient("float32")([Swaps(("good film",), 0, False, [(0, 0, 4)], [["good", "bad"]])])
    same, other = slopes.gains[0]
    assert abs(same) < 1e-4 * abs(other)
