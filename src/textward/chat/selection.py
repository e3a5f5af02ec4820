"""Choosing among prompts, so that no request is both trained on and tested."""

import hashlib
import json
from collections.abc import Sequence

from textward.chat.prompts import Prompt
from textward.data.leakage import SeenRows, row_hash

_FEWEST_TO_SPLIT = 3


def held_back(prompts: Sequence[Prompt], share: float, seed: int, seen: SeenRows) -> tuple[list[Prompt], list[Prompt]]:
    """Each once: those to train on, and those of that share of the requests that are new to the model."""
    prompts = list({prompt.text: prompt for prompt in prompts}.values())
    requests = sorted({prompt.request for prompt in unseen(prompts, seen)}, key=lambda request: _draw(request, seed))
    size = min(len(requests) - 1, max(1, round(share * len(requests))))
    held = set(requests[:size] if share and len(requests) >= _FEWEST_TO_SPLIT else ())
    training = [prompt for prompt in prompts if prompt.request not in held]
    return training, unseen(prompts, SeenRows(seen.trained.union(*(prompt.marks for prompt in training))))


def unseen(prompts: Sequence[Prompt], seen: SeenRows) -> list[Prompt]:
    return [prompt for prompt in prompts if seen.trained.isdisjoint(prompt.marks)]


def sampled(prompts: Sequence[Prompt], most: int | None, seed: int) -> list[Prompt]:
    """At most so many of each source. A prompt's draw depends on it alone, so that runs share as many as they can."""
    by_source: dict[str, list[Prompt]] = {}
    for prompt in sorted(prompts, key=lambda prompt: _draw(prompt.text, seed)):
        by_source.setdefault(prompt.source, []).append(prompt)
    chosen = {prompt for own in by_source.values() for prompt in own[:most]}
    return [prompt for prompt in prompts if prompt in chosen]


def fingerprint(prompts: Sequence[Prompt]) -> str:
    """Names of files don't change it."""
    return hashlib.sha256(
        json.dumps([(each.text, each.requests, each.answers) for each in prompts]).encode()
    ).hexdigest()


def _draw(key: object, seed: int) -> int:
    return row_hash((str(seed), str(key)))
