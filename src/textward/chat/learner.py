"""A chat model in training. Its body is the robust encoder, and its head the decoder."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from textward.chat.adapters import Adapted
from textward.chat.dialogues import Dialogues, Exchange
from textward.chat.heads import HEADS
from textward.chat.model import ChatModel
from textward.chat.settings import PlainSettings
from textward.training.defences.second_line import masked_mean
from textward.training.figures import Figures
from textward.training.optimiser import Optimiser
from textward.training.parts import Hopeless, Step
from textward.training.processes import Processes
from textward.training.trainee import DIVERGED, Trainee

_MOST_TOKENS = 4096
_PADDING = 0.15


class _Pass(NamedTuple):
    """Each has a row for each dialogue."""

    terms: dict[str, Tensor]
    accuracy: Tensor
    pooled: Tensor


class ChatLearner(Trainee[Dialogues]):
    """The frozen weights are no part of this module, so a checkpoint is small."""

    def __init__(self, chat: ChatModel, method: str, settings: PlainSettings, seed: int, processes: Processes) -> None:
        super().__init__(method, settings, seed, processes, chat.model.device)
        self._chat, self._is_half, self.most_tokens = chat, chat.model.dtype == torch.bfloat16, _MOST_TOKENS
        self.adapted = Adapted(chat.model, settings.lora_rank, settings.recompute)
        self.weights = nn.ParameterList(self.adapted.weights)
        ends = chat.model.get_output_embeddings(), chat.model.get_input_embeddings()
        self.head = HEADS[method](settings, *(end.weight.shape[1] for end in ends)).to(self.device)
        own_rate = getattr(settings, "auxiliary_learning_rate", 0.0)
        groups = [(self.adapted.weights, settings.learning_rate), (self.head.trained(), own_rate)]
        self.optimiser = Optimiser(groups, self, settings, processes)

    def teach(self, rows: Dialogues, piece: list[int], weight: float, epoch: int, done: float) -> dict[str, Tensor]:
        """The model reads the piece in groups of about one length, and the second line sees all of it."""
        self._chat.model.train()
        groups = rows.pieces(piece, self.most_tokens, _PADDING)
        passes = [self._pass(rows.batch(group), coded=True) for group in groups]
        batch = rows.batch([position for group in groups for position in group])
        words = self._chat.model.get_input_embeddings()(batch.ids).detach().float()
        own = self.head.on_prompts(torch.cat([each.pooled for each in passes]), words, batch)
        terms = {name: torch.cat([each.terms[name] for each in passes]).mean() for name in passes[0].terms}
        step = Step(terms | own.losses, own.readings)
        (weight * step.total).backward()
        return {name: value.detach() for name, value in (step.losses | step.readings).items()}

    @torch.no_grad()
    def validate(self, rows: Dialogues) -> Figures:
        """The loss on the wanted replies, and the share of their tokens that the model would write."""

        def judge(pieces: list[list[int]]) -> Figures:
            passes = [self._pass(rows.batch(piece), coded=False) for piece in pieces]
            loss = torch.cat([each.terms["classification"] for each in passes]).mean()
            if not loss.isfinite():
                raise Hopeless(DIVERGED)
            return {"loss": float(loss), "accuracy": float(torch.cat([each.accuracy for each in passes]).mean())}

        self._chat.model.eval()
        return self._within_memory(judge, rows, range(len(rows)), _PADDING) if len(rows) else {}

    def _pass(self, batch: Exchange, *, coded: bool) -> _Pass:
        """The head is handed only the reply's positions, and the model still scales or caps their logits its way."""
        model = self._chat.model
        caught: dict[str, Any] = {}

        def bottleneck(_: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
            with torch.autocast(self.device.type, enabled=False):
                states = inputs[0].float()
                scale = states.detach().square().mean(dim=2, keepdim=True).sqrt().clamp(min=1e-6)
                units = states / scale
                caught["pooled"] = masked_mean(
                    functional.rms_norm(states, states.shape[2:]), batch.in_prompt[..., None]
                )
                code, caught["terms"] = (
                    self.head.code(units[batch.foretells]) if coded else (units[batch.foretells], {})
                )
            return (code * scale[batch.foretells])[None].to(inputs[0].dtype)

        mixed = torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_half)
        with model.get_output_embeddings().register_forward_pre_hook(bottleneck), mixed:
            logits = model(input_ids=batch.ids, attention_mask=torch.ones_like(batch.ids), use_cache=False).logits[0]
        by_token: dict[str, Any] = {
            "classification": functional.cross_entropy(logits.float(), batch.targets, reduction="none")
        }
        terms = {name: _by_dialogue(values, batch) for name, values in (by_token | caught["terms"]).items()}
        return _Pass(terms, _by_dialogue((logits.argmax(dim=1) == batch.targets).float(), batch), caught["pooled"])


def _by_dialogue(values: Tensor, batch: Exchange) -> Tensor:
    """Means, so that a long answer counts for no more than a short refusal."""
    return torch.stack([own.mean() for own in values.split(batch.foretells.sum(dim=1).tolist())])
