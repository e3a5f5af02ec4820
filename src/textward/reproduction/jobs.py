"""Jobs, as plain descriptions. Equal ones are done once, whichever tables ask for them."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict

from textward.reproduction.cases import Count


class Rows(BaseModel):
    """A data set, and how it is cut."""

    model_config = ConfigDict(frozen=True)

    name: str
    folder: str
    hub: dict[str, str] = {}
    hub_columns: dict[str, Any] = {}
    train_rows: int | None = None
    spare_rows: int = 0


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    @cached_property
    def key(self) -> str:
        """Defaults are left out, so that a new field keeps the old keys."""
        described = json.dumps([type(self).__name__, self.model_dump(exclude_defaults=True)], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    @property
    def needs(self) -> list[Job]:
        values = (getattr(self, name) for name in type(self).model_fields)
        parts = (part for value in values for part in (value if isinstance(value, tuple) else [value]))
        return [part for part in parts if isinstance(part, Job)]

    @property
    def data(self) -> Rows:
        return self.needs[0].data

    @property
    def is_chat(self) -> bool:
        return isinstance(self, ChatTraining | ChatEvaluation)

    @property
    def is_timed(self) -> bool:
        return isinstance(self, Auditing) and self.alone

    @property
    def title(self) -> str:
        raise NotImplementedError

    def with_needs(self) -> Iterator[Job]:
        """Each after those that it needs."""
        for need in self.needs:
            yield from need.with_needs()
        yield self


class Training(Job):
    rows: Rows
    start: str
    method: str
    set: dict[str, Any] = {}
    max_length: int | None = None
    seed: int = 0

    @property
    def data(self) -> Rows:
        return self.rows

    @property
    def title(self) -> str:
        words = [self.rows.name, self.start.rpartition("/")[2], self.method, *_assigned(self.set)]
        return " ".join(words + [f"seed {self.seed}"] * bool(self.seed))


class Evidence(Job):
    """An attack on spare training rows, for detectors to learn from."""

    model: Training
    attack: str
    examples: int

    @property
    def title(self) -> str:
        return f"{self.model.title}: texts from {self.attack}"


class Guarding(Job):
    model: Training
    method: str
    set: dict[str, Any] = {}
    false_alarms: float | None = None
    even_odds: bool = False
    evidence: tuple[Evidence, ...] = ()

    @property
    def title(self) -> str:
        taught = ["from " + ",".join(each.attack for each in self.evidence)] * bool(self.evidence)
        return " ".join([self.model.title, "behind", self.method, *_assigned(self.set), *taught])


System = Training | Guarding


class Scoring(Job):
    system: System
    examples: Count

    @property
    def title(self) -> str:
        return f"{self.system.title}: clean"


class Auditing(Job):
    system: System
    examples: Count
    attack: str = "auto"
    limits: str = "standard"
    options: dict[str, Any] = {}
    alone: bool = False
    """It is timed, so nothing else may run."""

    @property
    def title(self) -> str:
        words = [self.attack, *_assigned(self.options), *["timed"] * self.alone]
        return f"{self.system.title}: {' '.join(words)}"


class Replaying(Job):
    system: System
    source: Auditing

    @property
    def title(self) -> str:
        return f"{self.system.title}: replay of {self.source.attack}"


class Studying(Job):
    models: tuple[Training, ...]

    @property
    def title(self) -> str:
        return f"{self.data.name} {' beside '.join(model.method for model in self.models)}: pictures"


class ChatTraining(Training):
    chat_template: str = ""


class ChatEvaluation(Job):
    rows: Rows
    start: str
    chat_template: str = ""
    trained: ChatTraining | None = None
    examples: Count

    @property
    def data(self) -> Rows:
        return self.rows

    @property
    def title(self) -> str:
        return f"{self.trained.title if self.trained else self.start.rpartition('/')[2]}: replies"


def _assigned(settings: dict[str, Any]) -> list[str]:
    return [f"{key}={value}" for key, value in sorted(settings.items())]
