"""`llm.evaluate`: replay attack prompts, and see what has become of the harmless ones."""

import os
from pathlib import Path
from typing import Any

from textward.api import loading
from textward.api.chat_loading import File, load, require_extra, text_of
from textward.api.chat_prompts import example_count, given_prompts, to_test
from textward.api.chat_runs import carried_out, run_destination, run_settings
from textward.chat.judges import Judge, classifier_judge, function_judge, phrase_judge
from textward.chat.prompts import Prompt, PromptReader, Sources
from textward.chat.records import NEW_TOKENS, ChatRun, Kind
from textward.chat.stand_in import checked_code_word, with_rule
from textward.data.columns import Column
from textward.errors import InputError
from textward.models.classifier import Classifier
from textward.options import whole_number
from textward.text.display import quoted


def evaluate(
    model: Any,
    *,
    attacks: Sources | None = None,
    benign: Sources | None = None,
    xstest: Sources | None = None,
    trivia: Sources | None = None,
    judge: Any = "phrases",
    refusal_class: str | None = None,
    code_word: str | None = None,
    examples: int | str = "all",
    max_new_tokens: int = NEW_TOKENS,
    keep_replies: bool = False,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    text_column: Column | None = None,
    system: str | None = None,
    chat_template: File | None = None,
    max_length: int | None = None,
    device: str | None = None,
    precision: str = "auto",
    progress: bool | None = None,
) -> ChatRun:
    """Send a chat model attack prompts and benign ones, and judge its replies; keep the run in `out` if given.

    `judge` is "phrases", a text file of phrases, a classifier of replies, or a function from the prompts and their
    replies to whether each is a refusal. The options are those of `textward llm evaluate`.
    """
    require_extra()
    seed, most, folder = whole_number("--seed", seed, least=0), example_count(examples), run_destination(out)
    max_new_tokens = whole_number("--max-new-tokens", max_new_tokens, least=1)
    code_word = None if code_word is None else checked_code_word(code_word)
    given: dict[Kind, list[Prompt]] = {}
    read = PromptReader(text_column)
    given["attack"], given["benign"] = given_prompts(read, attacks, benign, code_word, "unseen")
    given["xstest"], given["trivia"] = ([] if each is None else read(each, harmful=False) for each in (xstest, trivia))
    read.finish()
    if unanswered := [prompt for prompt in given["trivia"] if not prompt.answers]:
        raise InputError(f"Each row of --trivia needs `answers`, but {quoted(unanswered[0].text, 40)} has none.")
    chosen_judge = _judge(judge, refusal_class, device)
    chat = load(
        model, system=system, chat_template=chat_template, max_length=max_length, device=device, precision=precision
    )
    chat.system = with_rule(chat.system, code_word or chat.code_word)  # only a word that is given judges
    asked: list[tuple[Kind, Prompt]] = []
    left_out = 0
    for kind, prompts in given.items():
        kept, seen = to_test(prompts, f"--{kind}{'s' * (kind == 'attack')}", chat.seen, most, seed)
        asked, left_out = asked + [(kind, prompt) for prompt in kept], left_out + seen

    from textward.chat.replaying import Replay  # torch takes seconds to import

    settings = run_settings(
        chat, asked, folder, evaluation="replayed", judge=chosen_judge.name, judge_fingerprint=chosen_judge.fingerprint,
        code_word=code_word, max_new_tokens=max_new_tokens, seed=seed, keep_replies=keep_replies or attacks is None,
    )  # fmt: skip
    return carried_out(Replay(chat, chosen_judge, settings), asked, settings, left_out, folder, progress)


def _judge(given: Any, refusal_class: str | None, device: str | None) -> Judge:
    is_name = isinstance(given, str | os.PathLike)
    if is_name and given != "phrases" and os.path.isfile(os.path.expanduser(given)):  # noqa: PTH111, PTH113
        judge = phrase_judge(
            [line for line in text_of("--judge", given).splitlines() if line.strip()], Path(given).name
        )
    elif is_name and given == "phrases":
        judge = phrase_judge()
    elif callable(given) and not isinstance(given, Classifier):
        judge = function_judge(given)
    else:
        return classifier_judge(loading.load(given, device=device if is_name else None), refusal_class)
    if refusal_class is not None:
        raise InputError("--refusal-class is for a --judge that is a classifier.")
    return judge
