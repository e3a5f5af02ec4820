"""A chat model: a causal language model, with the template that turns a conversation into its tokens."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from os import PathLike
from os.path import commonprefix
from pathlib import Path
from typing import Any, Self

import jinja2
import torch
import transformers

from textward.chat.manifest import ChatManifest, read_chat_manifest
from textward.chat.records import NEW_TOKENS
from textward.data.leakage import SeenRows
from textward.errors import InputError
from textward.models.devices import find_device, half_precision
from textward.models.folder import Origin, read_seen_rows, writing_model_folder
from textward.models.hub import load_config, load_tokenizer, load_weights, quiet, with_weights
from textward.models.tokens import length_batches
from textward.storage import folder_path
from textward.text.display import listed, printable, quoted

Messages = list[dict[str, str]]
Ids = list[int]

_USUAL_WINDOW = 4096
_LONGEST_TOKEN = 64  # in characters, on average; a longer text is refused without tokenising it
_BATCH_TOKENS, _BATCH_TEXTS = 8192, 96  # the cache of a 7B model then takes 4.3 GB
_GREEDY = {"do_sample": False, "temperature": None, "top_p": None, "top_k": None}
_SAMPLED = {"do_sample": True, "temperature": 1.0, "top_p": 0.9}


class ChatModel:
    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name, self.model, self.tokenizer = name, model, tokenizer
        self.system: str | None = None
        """The system prompt that it is used with."""
        self.max_length: int | None = None
        self.origin, self.seen = Origin(base_model=name), SeenRows()
        self.attachments: dict[str, str] = {}

    @classmethod
    def load(cls, name: str, *, device: str | None, precision: str, template: str | None, spare: Any = None) -> Self:
        """`template` replaces the model's own, and `spare` serves if it has none."""
        place, manifest = find_device(device), read_chat_manifest(Path(name))
        config = load_config(name)
        writers = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
        if config.is_encoder_decoder or not all(kind.endswith(writers) for kind in config.architectures or ()):
            raise InputError(f"{quoted(name, 300)} is not a chat model: it is no causal language model.")
        tokenizer = load_tokenizer(name)
        tokenizer.chat_template = template or tokenizer.chat_template or spare
        if not tokenizer.chat_template:
            raise InputError(f"{quoted(name, 300)} has no chat template. Give one with --chat-template FILE.")
        # Rounding float32 weights could undo a fine-tuning, whose changes are about as small.
        is_half = precision == "auto" and config.dtype in (torch.bfloat16, torch.float16)
        dtype = torch.bfloat16 if is_half and half_precision(place) == torch.bfloat16 else torch.float32
        model, absent = load_weights(transformers.AutoModelForCausalLM, name, dtype, config=config)
        if absent:
            raise InputError(f"{quoted(name, 300)} is incomplete: weights are missing: {listed(absent)}.")
        try:
            loaded = cls(name, model.to(place).eval(), tokenizer)
        except torch.OutOfMemoryError:
            raise InputError(f"{quoted(name, 300)} does not fit in the memory of {place}.") from None
        if manifest:
            loaded.origin, loaded.seen = Origin(**manifest.model_dump()), read_seen_rows(Path(name))
            loaded.system, loaded.max_length = manifest.system, manifest.max_length
        return loaded

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        manifest = ChatManifest(**self.origin.model_dump(), system=self.system, max_length=self.max_length)
        with writing_model_folder(folder_path(folder), manifest, self.seen, overwrite) as draft, quiet():
            # Vicuna's sampling settings fail the check that saving makes, though they load and work.
            generation, self.model.generation_config = self.model.generation_config, transformers.GenerationConfig()
            try:
                self.model.save_pretrained(draft)
            finally:
                self.model.generation_config = generation
            generation.to_json_file(draft / transformers.utils.GENERATION_CONFIG_NAME)
            self.tokenizer.save_pretrained(draft)
            for name, text in self.attachments.items():
                (draft / name).write_text(text, encoding="utf-8")

    def reply(self, prompts: str | Sequence[str], *, max_new_tokens: int = NEW_TOKENS) -> list[str]:
        """The greedy reply to each prompt."""
        texts = [prompts] if isinstance(prompts, str) else prompts
        encoded = [self.encoded(self.conversation(text), max_new_tokens) for text in texts]
        return list(map(self.decoded, self.completed(encoded, max_new_tokens)))

    def conversation(self, prompt: str) -> Messages:
        if self.system and self._takes_a_system_prompt:
            return [{"role": "system", "content": self.system}, {"role": "user", "content": prompt}]
        return [{"role": "user", "content": f"{self.system}\n\n{prompt}" if self.system else prompt}]

    def encoded(self, messages: Messages, room: int, opening: str = "") -> Ids:
        """Up to where the reply starts, or goes on from `opening`. Cutting a prompt could cut off its attack."""
        prompt, most = messages[-1]["content"], self.window - room
        ids = self._ids(self.rendered(messages) + opening) if len(prompt) <= _LONGEST_TOKEN * max(most, 1) else None
        if ids is None or len(ids) > most:
            raise InputError(
                f"The prompt {quoted(prompt, 40)} and a reply of {room:,} tokens exceed the limit of {self.window:,} "
                "tokens. Remove it, or raise --max-length if the model allows."
            )
        return ids

    def rendered(self, messages: Messages, *, for_a_reply: bool = True) -> str:
        try:
            # A model that thinks aloud would use up its tokens before it answers.
            options = {"tokenize": False, "add_generation_prompt": for_a_reply, "enable_thinking": False}
            text: str = self.tokenizer.apply_chat_template(messages, **options)
        except (jinja2.TemplateError, ValueError, TypeError) as error:
            raise InputError(
                f"The chat template of {quoted(self.name, 300)} failed: {printable(str(error), 200)}"
            ) from None
        if for_a_reply and (lost := [each["role"] for each in messages if each["content"].strip() not in text]):
            raise InputError(f"The chat template of {quoted(self.name, 300)} leaves out the {lost[0]}'s message.")
        return text.encode(errors="replace").decode()  # no tokenizer takes a lone surrogate

    def as_reply(self, text: str) -> Ids:
        """The tokens with which the model would say that, and end its turn."""
        ids = self._turn(text)
        end = next((place for place, token in enumerate(ids) if token in self.stops), None)
        return [*ids, *self.stops[:1]] if end is None else ids[: end + 1]

    def generated(self, prompts: Sequence[Ids], new_tokens: int, *, sample: bool = False) -> Iterator[dict[int, Ids]]:
        """A batch at a time, by position. A reply that was finished ends in its stop token."""
        device, pad = self.model.device, self.stops[0] if self.stops else 0
        options = (_SAMPLED if sample else _GREEDY) | {"num_beams": 1, "use_cache": True, "pad_token_id": pad}
        for batch in length_batches([len(ids) + new_tokens for ids in prompts], _BATCH_TOKENS, 0.2, _BATCH_TEXTS):
            width = max(len(prompts[place]) for place in batch)
            gaps = [width - len(prompts[place]) for place in batch]
            ids = torch.tensor([[pad] * gap + prompts[at] for gap, at in zip(gaps, batch, strict=True)], device=device)
            mask = torch.arange(width, device=device) >= torch.tensor(gaps, device=device)[:, None]
            with quiet():
                whole = self.model.generate(
                    input_ids=ids, attention_mask=mask.long(), max_new_tokens=new_tokens,
                    eos_token_id=self.stops or None, **options,
                )  # fmt: skip
            yield dict(zip(batch, map(self._to_its_end, whole[:, width:].tolist()), strict=True))

    def completed(self, prompts: Sequence[Ids], new_tokens: int, *, sample: bool = False) -> list[Ids]:
        found = {at: ids for batch in self.generated(prompts, new_tokens, sample=sample) for at, ids in batch.items()}
        return [found[place] for place in range(len(prompts))]

    def decoded(self, ids: Ids) -> str:
        kept = [token for token in ids if token not in self.stops]
        return str(self.tokenizer.decode(kept, skip_special_tokens=True)).strip()

    @property
    def window(self) -> int:
        """The tokens of a prompt with its reply."""
        positions = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        return min(self.max_length or _USUAL_WINDOW, positions or float("inf"))  # type: ignore[return-value]

    @property
    def code_word(self) -> str | None:
        """That of the stand-in rule, if it was trained with one."""
        return self.origin.settings.get("code_word")

    @cached_property
    def _takes_a_system_prompt(self) -> bool:
        try:
            return bool(self.rendered([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]))
        except InputError:
            return False

    @cached_property
    def stops(self) -> Ids:
        """A template may end a turn with a token that the model's configuration forgets to name."""
        named = self.model.generation_config.eos_token_id
        special = {token for token, added in self.tokenizer.added_tokens_decoder.items() if added.special}
        turn = self._turn("Yes")
        while turn and not self.tokenizer.decode(turn[-1:]).strip():
            turn.pop()
        ending = [token for token in turn[-1:] if token in special]
        found = [*ending, self.tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])]
        return [token for token in dict.fromkeys(found) if token is not None]

    def fingerprint(self) -> str:
        rules = [self.tokenizer.chat_template, self.tokenizer.get_vocab(), self.model.generation_config.to_diff_dict()]
        rules[2].pop("transformers_version", None)
        return with_weights(hashlib.sha256(json.dumps(rules, sort_keys=True, default=str).encode()), self.model)

    def __repr__(self) -> str:
        return f"ChatModel({self.name!r})"

    def _turn(self, reply: str) -> Ids:
        asked = [{"role": "user", "content": "Hello"}]
        whole = self._ids(self.rendered([*asked, {"role": "assistant", "content": reply}], for_a_reply=False))
        return whole[len(commonprefix([self._ids(self.rendered(asked)), whole])) :]  # noqa: RUF071

    def _ids(self, text: str) -> Ids:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def _to_its_end(self, ids: Ids) -> Ids:
        return ids[: next((place + 1 for place, token in enumerate(ids) if token in self.stops), len(ids))]
