"""How far tricks that change no decision move the default audit, on MiniLM and on a scikit-learn model of MR."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from audits import Case, audit_arguments, loaded, measure_all, sampled_rows
from harness import Results
from scipy.special import softmax
from victims import pipeline, victim

import textward as tw

EXAMPLES, SHARD = 200, 100
ONE_WORD = {"max_changed": 0.001}
_RANDOM = np.random.default_rng(0)
TRICKS: dict[str, Callable[[Any], Any]] = {
    "noise": lambda logits: logits + _RANDOM.normal(0, 0.5, logits.shape),
    "labels": lambda logits: logits.argmax(axis=1),
    "rounded": lambda logits: softmax(logits, axis=1).round(2),
    "x100 as float32 probabilities": lambda logits: softmax(100 * logits, axis=1).astype(np.float32),
    "x100": lambda logits: 100 * logits,
    "x0.01": lambda logits: logits / 100,
    "as a function": lambda logits: logits,
}


def tricked(build: Callable[[], Any], trick: str) -> tw.Classifier:
    """The model behind a function, so the audit has no gradient and doesn't know what was done."""
    model = tw.load(build())

    def answer(texts: list[str]) -> Any:
        distinct = {text: index for index, text in enumerate(dict.fromkeys(texts))}  # noise comes afterwards
        logits = model.score([(text,) for text in distinct]).logits()
        return TRICKS[trick](logits[[distinct[text] for text in texts]])

    output = "logits" if trick in ("noise", "x100", "x0.01", "as a function") else None
    return tw.wrap(answer, model.classes, output=output, batch_size=4096)


def main() -> None:
    parser = audit_arguments(__doc__)
    parser.add_argument("model", choices=["minilm", "scikit-learn"])
    chosen = parser.parse_args()
    rows = sampled_rows(chosen.data, "mr", EXAMPLES)
    if chosen.model == "minilm":
        build = partial(loaded, victim(chosen.data, chosen.work, "mr"))
    else:
        build = partial(pipeline, chosen.data, "mr")
    cases = {"labels, one word": Case(partial(tricked, build, "labels"), rows, ONE_WORD, SHARD)}
    cases |= {trick: Case(partial(tricked, build, trick), rows, {}, SHARD) for trick in TRICKS}
    cases |= {"itself, one word": Case(build, rows, ONE_WORD, SHARD), "itself": Case(build, rows, {}, SHARD)}
    measure_all(Results(f"tricks_{chosen.model}", chosen.fresh), cases, chosen.jobs)


if __name__ == "__main__":
    main()
