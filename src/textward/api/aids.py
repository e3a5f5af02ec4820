"""Loading the models that some attacks consult besides the victim."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from textward.attacks.requests import Aid

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_MODEL = "google-bert/bert-base-uncased"
PARAPHRASER = "HuggingFaceTB/SmolLM2-360M-Instruct"


def load_aids(names: Mapping[Aid, str], device: str | None) -> dict[Aid, Callable[[Sequence[Any]], Any]]:
    if not names:
        return {}
    # torch takes seconds to import
    from textward.models.masked_words import MaskedModel
    from textward.models.paraphraser import Paraphraser
    from textward.models.sentences import SentenceEncoder

    kinds: dict[Aid, Any] = {"similarity": SentenceEncoder, "masked_words": MaskedModel, "paraphrases": Paraphraser}
    return {aid: kinds[aid](name, device) for aid, name in names.items()}
