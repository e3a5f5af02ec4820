"""Loading the models that some attacks consult besides the victim."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from textward.attacks.requests import Aid

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_MODEL = "google-bert/bert-base-uncased"
PARAPHRASER = "google/flan-t5-base"


def load_aids(names: Mapping[Aid, str], device: str | None) -> dict[Aid, Callable[[Sequence[Any]], Any]]:
    if not names:
        return {}
    from textward.models.sentences import SentenceEncoder  # torch takes seconds to import

    kinds: dict[Aid, Any] = {"similarity": SentenceEncoder}
    return {aid: kinds[aid](name, device) for aid, name in names.items()}
