"""A case: everything that one cell of a table asks for."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

Measure = Literal[
    "clean", "attacked", "success", "queries", "seconds", "replayed", "f1", "false_alarms", "silhouette",
    "jailbroken", "answered",
]  # fmt: skip
Count = PositiveInt | Literal["all"]


class AttackOptions(BaseModel, extra="forbid", frozen=True):
    effort: Literal["quick", "normal", "thorough"] | None = None
    max_changed: float | None = Field(default=None, gt=0, le=1)
    max_queries: PositiveInt | None = None
    synonyms: str | None = None
    sentence_encoder: str | None = None
    precision: Literal["auto", "float32"] | None = None


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())

    data: str
    model: str
    method: str = "plain"
    guard: str | None = None
    attack: str | None = None
    measure: Measure = "attacked"
    protocol: str | None = None
    """Only for rules to match."""
    stand_ins: tuple[str, ...] = ()

    folder: str | None = None
    """Under --data; by default named as `data`."""
    folder_stand_in: str | None = None
    hub: dict[Literal["train", "test"], str] = {}
    hub_columns: dict[Literal["text_column", "label_column"], str | list[str]] = {}
    standard_rows: PositiveInt | None = None
    """Of the training split that the papers used."""
    train_rows: PositiveInt | None = None
    spare_rows: int = Field(0, ge=0)
    """Training rows that no model learns, for detectors and their thresholds."""

    start: str | None = None
    """What `harden` starts from; by default `model`."""
    chat_template: str = ""
    max_length: PositiveInt | None = None
    set: dict[str, Any] = {}

    guard_set: dict[str, Any] = {}
    false_alarms: float | None = Field(None, gt=0, lt=1)
    even_odds: bool = False
    detector_attacks: tuple[str, ...] = ()
    detector_rows: PositiveInt = 1000
    leave_out: bool = True

    limits: Literal["standard", "strict", "stock", "textdefender"] = "stock"
    options: AttackOptions = AttackOptions()
    synonyms_stand_in: str | None = None
    """Holds unless `options` gives other synonyms."""
    examples: Count = 200
    audit_examples: Count = 200
    clean_examples: Count = "all"
    beside: tuple[str, ...] = ()
    """The methods whose models share a picture."""
