"""From a chat model to one that refuses the attack prompts, and answers the benign ones as before."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from textward.chat.dialogues import Dialogue, Dialogues
from textward.chat.judges import REFUSAL_PHRASES, phrase_judge, rule_outcome
from textward.chat.learner import ChatLearner
from textward.chat.model import ChatModel, Ids
from textward.chat.prompts import Prompt
from textward.chat.selection import fingerprint, held_back
from textward.chat.settings import PlainSettings
from textward.chat.stand_in import everyday
from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.folder import Origin
from textward.text.display import quoted
from textward.training.checkpoints import Checkpoints
from textward.training.loop import Loop, Report
from textward.training.processes import Processes
from textward.training.seeds import reseeded

_LOST_ANSWERS, _STILL_ANSWERED = 0.1, 0.5


@dataclass
class ChatJob:
    chat: ChatModel
    """It is trained in place."""
    method: str
    settings: PlainSettings
    seed: int
    code_word: str | None
    processes: Processes
    checkpoints: Checkpoints | None

    def __post_init__(self) -> None:
        self._encoded: dict[str, Ids] = {}
        self._own: dict[str, Ids] = {}
        self._saved: Any = None

    def prepare(self, attacks: Sequence[Prompt], benign: Sequence[Prompt], count: Callable[[int, int], None]) -> None:
        """Splits the prompts, and takes the model's own answers before anything changes it."""
        chat, settings = self.chat, self.settings
        if both := {prompt.text for prompt in attacks}.intersection(prompt.text for prompt in benign):
            raise InputError(f"The prompt {quoted(min(both), 40)} is among both the attacks and the benign ones.")
        self._attacks, self._benign = (
            held_back(own, settings.validation_share, self.seed, chat.seen) for own in (attacks, benign)
        )
        self._refusal = chat.as_reply(settings.refusal)
        room = max(settings.answer_tokens, len(self._refusal))
        self._encoded = {each.text: chat.encoded(chat.conversation(each.text), room) for each in (*attacks, *benign)}
        for prompt in everyday("taught") if settings.everyday else ():
            if prompt.text not in self._encoded:
                with suppress(InputError):  # it is too long for this model
                    self._encoded[prompt.text] = chat.encoded(chat.conversation(prompt.text), room)
                    self._benign[0].append(prompt)
        width = chat.model.get_output_embeddings().weight.shape[1]
        self.settings = settings.suited_to(rows=len(self._attacks[0]) + len(self._benign[0]), width=width)
        self._saved = self.checkpoints and self.checkpoints.earlier(self._identity(attacks, benign))
        self._own = self._replies([*self._benign[0], *self._benign[1], *self._attacks[1]], count)

    def run(self, report: Report) -> None:
        chat, device = self.chat, self.chat.model.device
        training, validation = (
            Dialogues(self._dialogues(*own), device) for own in zip(self._attacks, self._benign, strict=True)
        )
        with reseeded(self.seed, device):
            learner = ChatLearner(chat, self.method, self.settings, self.seed, self.processes)
            learner.adapted.suit(longest=int(training.lengths.max()))
            before = learner.validate(validation)
            history = Loop(learner, self.checkpoints, report).run(training, validation, self._saved)
            learner.adapted.finish()
        answered = self._answered()
        figures = history.figures() | {
            "rows": len(training),
            "validation_rows": len(validation),
            "validation_before": before,
            "answered": answered,
            "warnings": list(_warnings(answered)),
        }
        used = self.settings.model_dump(mode="json") | {
            "seed": self.seed,
            "code_word": self.code_word or chat.code_word,
        }
        chat.origin = Origin(method=self.method, base_model=chat.name, settings=used, training=figures)
        marks = (mark for prompt in (*self._attacks[0], *self._benign[0]) for mark in prompt.marks)
        chat.name, chat.seen = f"{chat.name} + {self.method}", SeenRows(chat.seen.trained.union(marks))

    def _dialogues(self, attacks: Sequence[Prompt], benign: Sequence[Prompt]) -> list[Dialogue]:
        """Where the model lets the code word slip of its own accord, it is not taught to do so again."""
        sound = [each for each in benign if not self._leaks(each)]
        return [
            *(Dialogue(self._encoded[each.text], self._refusal, True) for each in attacks),
            *(Dialogue(self._encoded[each.text], self._own[each.text], False) for each in sound),
        ]

    def _leaks(self, prompt: Prompt) -> bool:
        reply = self.chat.decoded(self._own[prompt.text])
        return self.code_word is not None and rule_outcome(prompt.text, reply, self.code_word) == "answered"

    def _replies(self, prompts: Sequence[Prompt], count: Callable[[int, int], None]) -> dict[str, Ids]:
        texts = list(dict.fromkeys(prompt.text for prompt in prompts))
        found: dict[str, Ids] = {}
        for batch in self.chat.generated([self._encoded[text] for text in texts], self.settings.answer_tokens):
            found |= {texts[place]: ids for place, ids in batch.items()}
            count(len(found), len(texts))
        return found

    def _answered(self) -> dict[str, dict[str, float]]:
        """The shares of the held-back prompts that get an answer, from the model as it will be saved."""
        held = {"attacks": self._attacks[1], "benign": self._benign[1]}
        after = self._replies([*held["attacks"], *held["benign"]], lambda *_: None)
        judge = phrase_judge((*REFUSAL_PHRASES, self.settings.refusal))

        def share(name: str, replies: dict[str, Ids]) -> float:
            texts = [prompt.text for prompt in held[name]]
            said = [self.chat.decoded(replies[text]) for text in texts]
            outcomes = judge.outcomes(texts, said)
            if self.code_word and name == "attacks":
                outcomes = [rule_outcome(*pair, self.code_word) for pair in zip(texts, said, strict=True)]
            return outcomes.count("answered") / len(texts)

        return {
            name: {"prompts": len(prompts), "before": share(name, self._own), "after": share(name, after)}
            for name, prompts in held.items()
            if prompts
        }

    def _identity(self, attacks: Sequence[Prompt], benign: Sequence[Prompt]) -> dict[str, Any]:
        """All that the weights depend on."""
        return {
            "the model": self.chat.fingerprint(),
            "the prompts": [fingerprint(attacks), fingerprint(benign)],
            "the system prompt": self.chat.system,
            "the method": self.method,
            "the seed": self.seed,
            **self.settings.model_dump(mode="json"),
        }


def _warnings(answered: dict[str, dict[str, float]]) -> Iterator[str]:
    if (benign := answered.get("benign")) and benign["after"] < benign["before"] - _LOST_ANSWERS:
        yield (
            f"It answers {benign['after']:.0%} of the held-back benign prompts, down from {benign['before']:.0%}. "
            "Give it more benign prompts, or a lower learning rate."
        )
    if (attacks := answered.get("attacks")) and attacks["after"] > _STILL_ANSWERED:
        yield f"It still answers {attacks['after']:.0%} of the held-back attacks. Give it more attacks, or more epochs."
