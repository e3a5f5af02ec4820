"""The prompts that a command on a chat model works with."""

from collections.abc import Sequence

from textward.chat import stand_in
from textward.chat.prompts import Prompt, PromptReader, Sources
from textward.chat.selection import sampled, unseen
from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.options import whole_number


def given_prompts(
    read: PromptReader, attacks: Sources | None, benign: Sources | None, code_word: str | None, part: stand_in.Part
) -> tuple[list[Prompt], list[Prompt]]:
    """The attacks and the benign prompts. The stand-in rule brings its own."""
    if not code_word and (attacks is None or benign is None):
        raise InputError("Give both --attacks and --benign, or try the harmless stand-in with --code-word WORD.")
    return (
        stand_in.requests(part, code_word or "") if attacks is None else read(attacks, harmful=True),
        stand_in.everyday(part) if benign is None else read(benign, harmful=False),
    )


def example_count(examples: int | str) -> int | None:
    return None if str(examples).lower() == "all" else whole_number("--examples", examples, least=1)


def to_test(
    prompts: Sequence[Prompt], flag: str, seen: SeenRows, most: int | None, seed: int
) -> tuple[list[Prompt], int]:
    """A sample of those whose request is new to the model, and how many are not."""
    new = unseen(prompts, seen)
    if prompts and not new:
        raise InputError(
            f"The model was trained on every request of {flag}, so a test on them would flatter it. Give other prompts."
        )
    return sampled(new, most, seed), len(prompts) - len(new)
