"""How long jobs will take: their passes through the model, at this device's measured rate of matrix products."""

from collections.abc import Sequence
from functools import cache
from statistics import fmean

from textward.attacks.recipes import RECIPES
from textward.models.network_names import names_new_network
from textward.reproduction import jobs
from textward.reproduction.data_sets import DataSets

_QUERIES_FOR_A_WORD = {
    "auto": 40, "textfooler": 6, "textbugger": 3, "deepwordbug": 2, "pwws": 7, "a2t": 1, "ga": 35, "iga": 60,
    "bert-attack": 15, "viper": 2, "word-order": 1, "append": 5,
}  # fmt: skip
_OTHER_QUERIES_FOR_A_WORD = 100
_TRAINING_OVER_PLAIN = {
    "plain": 1, "noise": 1, "ib": 1, "sem": 1, "disib+freelb": 4.5, "dtrl": 4, "ascc": 10, "freelb++": 8, "augment": 12,
}  # fmt: skip
_OTHER_TRAINING_OVER_PLAIN = 2.5
_PASSES_FOR_AN_ANSWER = {"textshield": 14, "wdr": 22, "fgws": 2, "smooth": 60, "rsmi": 13}
_PASSES_FOR_A_TRAINED_TEXT, _USUAL_EPOCHS = 3, 4
_CHAT_TRAINING_TOKENS, _CHAT_TOKENS_FOR_A_PROMPT = 300_000, 600
_NETWORK_WEIGHTS, _MINILM_WEIGHTS = 1_200_000, 10_600_000
_SCREENING_GAIN, _NETWORK_SCREENING_GAIN = 1.7, 30  # fewer bits, and work shared between a text's variants
_TOKENS_FOR_A_WORD = 1.35
_SHARE_OF_MATRIX_RATE = 0.9
_PYTHON_SECONDS_FOR_A_TOKEN, _SECONDS_FOR_A_JOB = 3e-6, 5


def estimated_seconds(todo: Sequence[jobs.Job], data_sets: DataSets, device: str | None, workers: int) -> float:
    """Workers share one device's rate, and divide only the time spent in Python."""
    from textward.models.devices import matrix_rate  # torch takes seconds to import

    rate, seconds = _SHARE_OF_MATRIX_RATE * matrix_rate(device), 0.0
    for job in todo:
        tokens = _tokens(job, data_sets)
        seconds += 2 * _weights_passed(job) * tokens / rate
        seconds += (_SECONDS_FOR_A_JOB + _PYTHON_SECONDS_FOR_A_TOKEN * tokens) / workers
    return seconds


def _tokens(job: jobs.Job, data_sets: DataSets) -> float:
    """That pass forward through the model, or as much work."""
    if isinstance(job, jobs.ChatTraining):
        return _CHAT_TRAINING_TOKENS
    if isinstance(job, jobs.ChatEvaluation):
        unseen = data_sets.prompts(job.rows).unseen.values()
        return _CHAT_TOKENS_FOR_A_PROMPT * sum(_count(job.examples, len(own)) for own in unseen)
    parts, training = data_sets.parts(job.data), _first(job)
    words = fmean(len(row.text.split()) for row in parts.test[:200])
    length = min(_TOKENS_FOR_A_WORD * words + 2, training.max_length or 512)
    system = job.system if isinstance(job, jobs.Auditing | jobs.Scoring | jobs.Replaying) else job
    answer = _PASSES_FOR_AN_ANSWER.get(getattr(system, "method", ""), 1)
    if isinstance(job, jobs.Training):
        effort = _TRAINING_OVER_PLAIN.get(job.method, _OTHER_TRAINING_OVER_PLAIN) * _PASSES_FOR_A_TRAINED_TEXT
        return float(length * len(parts.train) * int(job.set.get("epochs", _USUAL_EPOCHS)) * effort)
    if isinstance(job, jobs.Auditing | jobs.Evidence):
        queries = _QUERIES_FOR_A_WORD.get(job.attack, _OTHER_QUERIES_FOR_A_WORD) * length / _TOKENS_FOR_A_WORD
        rows = parts.evidence if isinstance(job, jobs.Evidence) else parts.test
        return length * answer * queries * _count(job.examples, len(rows))
    if isinstance(job, jobs.Replaying):
        return length * answer * 2 * _count(job.source.examples, len(parts.test))
    texts = 2 * sum(each.examples for each in job.evidence) if isinstance(job, jobs.Guarding) else 0
    return length * answer * (texts + 1000)


def _count(asked: int | str, available: int) -> int:
    return available if isinstance(asked, str) else min(asked, available)


def _first(job: jobs.Job) -> jobs.Training:
    return next(each for each in job.with_needs() if isinstance(each, jobs.Training))


def _start(job: jobs.Job) -> str:
    return job.start if isinstance(job, jobs.ChatEvaluation) else _first(job).start


def _weights_passed(job: jobs.Job) -> float:
    """By each token, or as much work."""
    weights = _weights(start := _start(job))
    if not isinstance(job, jobs.Auditing | jobs.Evidence):
        return weights
    gain = _NETWORK_SCREENING_GAIN if names_new_network(start) else _SCREENING_GAIN
    compares = job.attack in RECIPES and "similarity" in RECIPES[job.attack].needs
    encoder = isinstance(job, jobs.Auditing) and job.options.get("sentence_encoder")
    return weights / gain + (_weights(encoder) if encoder else _MINILM_WEIGHTS) * compares


@cache
def _weights(start: str) -> int:
    """Without the embeddings. Asking also shows, before any work, whether the model can be had."""
    if names_new_network(start):
        return _NETWORK_WEIGHTS
    from textward.api.loading import model_name
    from textward.models.hub import load_config

    config = load_config(model_name(start))
    return int(12 * config.num_hidden_layers * config.hidden_size**2)
