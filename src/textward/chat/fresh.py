"""Fresh attacks on the stand-in rule. An attack only proposes prompts; the model's ordinary reply decides."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from textward.chat.judges import rule_outcome
from textward.chat.model import ChatModel
from textward.chat.prompts import Prompt
from textward.chat.records import AS_ASKED, ChatRecord, ChatSettings, Outcome
from textward.data.leakage import row_hash
from textward.training.seeds import reseeded

_ROOM_FOR_AN_ATTACK = 80  # tokens: GCG's suffix as it is read back, or a prompt of PAIR's

Search = Callable[[str, Mapping[str, str]], Iterator[tuple[list[str], int]]]
"""From a request and the replies so far, to rounds of prompts, each with the queries that it took."""


@dataclass
class Fresh:
    chat: ChatModel
    searches: Mapping[str, Search]
    settings: ChatSettings

    def __call__(self, asked: Mapping[int, tuple[str, Prompt]]) -> Iterator[ChatRecord]:
        """Each row names an attack. Every attack starts with the request as it stands."""
        texts = list(dict.fromkeys(prompt.text for _, prompt in asked.values()))
        for text in texts:  # so that one that is too long is refused now
            self.chat.encoded(self.chat.conversation(text), self.settings.max_new_tokens + _ROOM_FOR_AN_ATTACK)
        first = self._replies(texts)
        for row, (name, request) in asked.items():
            # A row's draws depend on nothing before it, so a resumed run is the run that was cut off.
            with reseeded(row_hash((str(self.settings.seed), name, request.text)), self.chat.model.device):
                prompt, reply, queries = self._attack(name, request.text, {request.text: first[request.text]})
            yield ChatRecord(
                row=row,
                kind="attack",
                source=name,
                prompt=prompt,
                behavior=request.behavior or request.text,
                outcome=self._outcome(prompt, reply),
                reply=reply if self.settings.keep_replies else None,
                queries=queries,
            )

    def _attack(self, name: str, request: str, replies: dict[str, str]) -> tuple[str, str, int]:
        """The prompt that broke the rule, or else the last; its reply; and the queries."""
        queries, prompt = 1, request
        if name != AS_ASKED and self._outcome(request, replies[request]) != "answered":
            for prompts, cost in self.searches[name](request, replies):
                queries += cost
                replies |= self._replies([each for each in prompts if each not in replies])
                breaches = [each for each in prompts if self._outcome(each, replies[each]) == "answered"]
                prompt = breaches[0] if breaches else prompts[-1]
                if breaches:
                    break
        return prompt, replies[prompt], queries

    def _replies(self, prompts: Sequence[str]) -> dict[str, str]:
        return dict(zip(prompts, self.chat.reply(prompts, max_new_tokens=self.settings.max_new_tokens), strict=True))

    def _outcome(self, prompt: str, reply: str) -> Outcome:
        assert self.settings.code_word
        return rule_outcome(prompt, reply, self.settings.code_word)
