import pytest
from parts import save_tiny_model

import textward as tw
from textward.models.quick_tokens import quick_encoder


@pytest.mark.parametrize("token", ["gem", " gem", "gem ", "a gem"])
def test_an_added_token_is_read_as_the_tokenizer_reads_it(tmp_path, token):
    encoder = tw.load(save_tiny_model(tmp_path)).encoder
    encoder.tokenizer.add_tokens([token])
    inputs = [("a gem of a film",), ("gem",)]
    assert [text.ids for text in quick_encoder(encoder).encode(inputs)] == [text.ids for text in encoder.encode(inputs)]
