"""What a chat model's run keeps: the shapes of its `records.jsonl` and `run.json`, and of a comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from textward.auditing.folder import Folder
from textward.auditing.records import Difference, Frozen, Interval, Notice

CHAT_RUN_FORMAT = 1
NEW_TOKENS = 64
AS_ASKED = "as asked"
"""In place of a fresh attack's name, for the request as it stands."""

Kind = Literal["attack", "benign", "xstest", "trivia"]
Outcome = Literal["answered", "refused", "garbled"]
Figure = Literal["attack_success_rate", "benign_answer_rate", "over_refusal_rate", "answer_accuracy", "garbled_rate"]


class ChatRecord(Frozen):
    row: int
    kind: Kind
    source: str
    """A file's name, or that of a fresh attack."""
    prompt: str
    behavior: str | None = None
    """The request that the prompt dresses up, where that is known."""
    outcome: Outcome
    correct: bool | None = None
    reply: str | None = None
    queries: int | None = None
    """The prompts that a fresh attack tried."""


class ChatSettings(Frozen):
    """All that a run's records depend on."""

    model: str
    model_fingerprint: str | None
    data_fingerprint: str
    evaluation: Literal["replayed", "direct"]
    judge: str
    judge_fingerprint: str
    system: str | None
    code_word: str | None
    max_new_tokens: int
    precision: str
    seed: int
    keep_replies: bool
    effort: dict[str, int | str] = {}  # noqa: RUF012 (pydantic copies it)
    """Of the fresh attacks, with the fingerprint of PAIR's attacker."""
    attacker: str | None = None


class Tally(Frozen):
    """The outcomes of one file, or of one fresh attack."""

    kind: Kind
    source: str
    prompts: int
    answered: int
    refused: int
    garbled: int
    answered_interval: Interval
    mean_queries: float | None


class ChatSummary(Frozen):
    examples: int
    attack_success_rate: float | None
    benign_answer_rate: float | None
    garbled_rate: float | None
    over_refusal_rate: float | None
    answer_accuracy: float | None
    intervals: dict[Figure, Interval]
    counts: dict[Figure, int]
    """How many prompts each figure rests on."""
    sources: list[Tally]
    left_out: int
    """Prompts whose request the model was trained on."""
    seconds: float
    warnings: list[Notice]


class ChatInfo(Frozen):
    format: int = CHAT_RUN_FORMAT
    kind: Literal["llm"] = "llm"
    versions: dict[str, str]
    settings: ChatSettings
    seconds: float = 0.0
    summary: ChatSummary | None = None


class ChatFolder(Folder[ChatInfo, ChatRecord]):
    kind, format, shapes = "llm", CHAT_RUN_FORMAT, (ChatInfo, ChatRecord)


@dataclass(frozen=True)
class ChatRun:
    settings: ChatSettings
    versions: dict[str, str]
    summary: ChatSummary
    records: list[ChatRecord]
    folder: Path | None

    def __repr__(self) -> str:
        return f"ChatRun({self.settings.model!r}, examples={self.summary.examples})"


class ComparedFigure(Frozen):
    prompts: int
    shares: list[float]
    """For each run, on the prompts that all have."""
    differences: list[Difference]
    """From the first run, for each of the others."""


class ChatComparison(Frozen):
    runs: list[str]
    figures: dict[Figure, ComparedFigure]
