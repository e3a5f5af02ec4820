import pytest
import torch
from parts import reviews, save_tiny_model
from serving.services import ask, service
from transformers import pipeline

import textward as tw
from textward.api.predicting import predict

TEXTS = [text for text, _ in reviews(6)]
TOPICS = ["music", "story", "cast"]


@pytest.fixture(scope="module")
def nli(tmp_path_factory):
    names = ["contradiction", "neutral", "entailment"]
    ids = {"id2label": dict(enumerate(names)), "label2id": {name: index for index, name in enumerate(names)}}
    return save_tiny_model(tmp_path_factory.mktemp("nli"), initializer_range=0.3, **ids)


def by_label(answer):
    if isinstance(answer, dict):
        return pytest.approx(dict(zip(answer["labels"], answer["scores"], strict=True)), abs=1e-4)
    return pytest.approx({each["label"]: each["score"] for each in answer}, abs=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_pipeline_answers_as_itself_and_stays_as_it_is(nli, dtype):
    given = pipeline("text-classification", nli, dtype=dtype, device="cpu", truncation=True, max_length=12)
    model = tw.load(given)
    expected = given([*TEXTS, {"text": "good", "text_pair": "bad"}], top_k=None)
    assert [each.scores for each in model.predict([*TEXTS, ("good", "bad")])] == list(map(by_label, expected))
    assert model.visible(("good " * 50,)) == (49,)
    assert (model.gradient("float32") is not None) == (dtype == torch.float32)
    assert tw.audit(given, [(TEXTS[0], model.predict(TEXTS[0])[0].label)], max_queries=20).summary.clean_accuracy == 1
    assert (given.model.dtype, given.model.device.type) == (dtype, "cpu")


def test_a_pipeline_with_a_sigmoid_is_multi_label(nli):
    given = pipeline("text-classification", nli, function_to_apply="sigmoid")
    with pytest.raises(tw.InputError, match="multi-label"):
        tw.load(given)
    neutral = tw.wrap(given, label="neutral").predict(TEXTS)
    every = predict(given, TEXTS)
    assert [each.scores for each in every] == list(map(by_label, given(TEXTS, top_k=None)))
    assert [each.scores["neutral"] for each in neutral] == pytest.approx(
        [each.scores["neutral"] for each in every], abs=1e-4
    )


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_zero_shot_scores_are_the_pipelines(nli, multi_label, dtype):
    given = pipeline("zero-shot-classification", nli, dtype=dtype, hypothesis_template="the {} was good")
    expected = list(map(by_label, given(TEXTS, candidate_labels=TOPICS, multi_label=multi_label)))
    assert [each.scores for each in predict(given, TEXTS, labels=TOPICS, multi_label=multi_label)] == expected
    if dtype == torch.float32:
        name = f"{nli}#zero-shot=music,story,cast&template=the {{}} was good" + "&multi-label" * multi_label
        found = [each.scores for each in predict(name, TEXTS)]
        assert found == expected
        if multi_label:
            story = [each.scores["story"] for each in tw.load(name, label="story").predict(TEXTS)]
            assert story == pytest.approx([each["story"] for each in found], abs=1e-4)


def test_a_zero_shot_model_is_audited_and_guarded(nli, tmp_path):
    name = f"{nli}#zero-shot=music,story"
    rows = [(text, each.label) for text, each in zip(TEXTS, tw.load(name).predict(TEXTS), strict=True)]
    run = tw.audit(name, rows, attacks="deepwordbug", max_queries=40)
    assert (run.summary.clean_accuracy, run.summary.errors, run.engine.name) == (1, 0, "float32")
    guarded = tw.guard(
        name, [(text, TOPICS[row % 2]) for row, (text, _) in enumerate(reviews(20))], method="clean", out=tmp_path / "g"
    )
    assert tw.load(tmp_path / "g").predict(TEXTS) == guarded.predict(TEXTS)


def test_zero_shot_refuses_what_it_cannot_score(nli, tmp_path):
    with pytest.raises(tw.InputError, match="entailment"):
        tw.load(save_tiny_model(tmp_path), zero_shot=TOPICS)
    with pytest.raises(tw.InputError, match="Raise --max-length"):
        tw.load(nli, zero_shot=TOPICS, max_length=12)
    with pytest.raises(tw.InputError, match="not pairs"):
        tw.load(f"{nli}#zero-shot", labels="music,story").predict([("good", "bad")])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])  # our engines run the first, the pipeline the other
def test_a_pair_sent_to_a_served_zero_shot_model_is_the_clients_fault(nli, dtype):
    with service(pipeline("zero-shot-classification", nli, dtype=dtype), labels=TOPICS) as client:
        response = ask(client, "good", ["good", "bad"])
        assert (response.status_code, "not pairs" in response.json()["detail"]) == (422, True)
        assert ask(client, "good").status_code == 200
