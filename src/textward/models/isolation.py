"""Calling a user's model so that one bad text costs only its own row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textward.errors import InputError
from textward.models.scores import Floats
from textward.text.display import described
from textward.text.edits import Fields


def answer_in_batches(
    model: Callable[[list[Any]], Any],
    read: Callable[[Any], Floats],
    inputs: Sequence[Fields],
    width: int,
    batch_size: int,
) -> tuple[Floats, dict[int, str]]:
    """The rows that `read` makes of the model's answers, and why the others failed. A batch that fails is halved."""
    texts = [fields[0] if len(fields) == 1 else fields for fields in inputs]
    rows = np.zeros((len(texts), width))
    errors = {}
    pending = [(start, min(start + batch_size, len(texts))) for start in range(0, len(texts), batch_size)]
    for start, end in pending:
        try:
            answer = model(texts[start:end])
        except Exception as error:
            if end - start == 1:
                errors[start] = described(error)
            else:
                pending += [(start, (start + end) // 2), ((start + end) // 2, end)]
            continue
        values = read(answer)
        if len(values) != end - start:
            raise InputError(f"The model gave {len(values)} answers for {end - start} texts.")
        rows[start:end] = values
    return rows, errors
