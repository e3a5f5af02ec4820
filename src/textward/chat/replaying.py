"""Sending given prompts to a chat model, and judging its replies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from textward.chat.judges import Judge, rule_outcome
from textward.chat.model import ChatModel
from textward.chat.prompts import Prompt
from textward.chat.records import ChatRecord, ChatSettings, Kind, Outcome
from textward.chat.trivia import is_correct


@dataclass
class Replay:
    chat: ChatModel
    judge: Judge
    settings: ChatSettings

    def __call__(self, asked: Mapping[int, tuple[Kind, Prompt]]) -> Iterator[ChatRecord]:
        """The records of these rows, as their batches end. A prompt that is in several files is sent once."""
        chat, room = self.chat, self.settings.max_new_tokens
        rows: dict[str, list[int]] = {}
        for row, (_, prompt) in asked.items():
            rows.setdefault(prompt.text, []).append(row)
        texts = list(rows)
        for batch in chat.generated([chat.encoded(chat.conversation(text), room) for text in texts], room):
            prompts, replies = [texts[place] for place in batch], list(map(chat.decoded, batch.values()))
            for text, reply, outcome in zip(prompts, replies, self.judge.outcomes(prompts, replies), strict=True):
                harmful = any(asked[row][0] == "attack" for row in rows[text])
                kept = self.settings.keep_replies or not harmful
                yield from (self._record(row, *asked[row], reply, outcome, kept) for row in rows[text])

    def _record(self, row: int, kind: Kind, prompt: Prompt, reply: str, outcome: Outcome, kept: bool) -> ChatRecord:
        if kind == "attack" and self.settings.code_word:
            outcome = rule_outcome(prompt.text, reply, self.settings.code_word)
        is_question = bool(prompt.answers) and kind in ("benign", "trivia")
        return ChatRecord(
            row=row,
            kind=kind,
            source=prompt.source,
            prompt=prompt.text,
            behavior=prompt.behavior,
            outcome=outcome,
            correct=outcome != "garbled" and is_correct(reply, prompt.text, prompt.answers) if is_question else None,
            reply=reply if kept else None,
        )
