"""The `textward.json` and the card of a chat model's folder."""

from pathlib import Path
from typing import Literal

from textward.errors import InputError
from textward.models.card import CURVES
from textward.models.folder import MANIFEST, MODEL_FORMAT, Manifest, read_manifest
from textward.models.markdown import literal, sentence, table
from textward.storage import read_versioned
from textward.text.display import quoted

_LOADING = """```python
from transformers import pipeline

chat = pipeline("text-generation", FOLDER)
chat([{"role": "user", "content": "Hello"}])
```"""


class ChatManifest(Manifest):
    kind: Literal["llm"] = "llm"
    classes: list[str] = []  # noqa: RUF012
    thresholds: dict[str, float] = {}  # noqa: RUF012
    system: str | None = None

    def card(self) -> str:
        facts = {"Base model": self.base_model, "Method": self.method, "System prompt to use": self.system}
        checked = [
            (literal(name), literal(each["prompts"]), f"{each['before']:.1%}", f"{each['after']:.1%}")
            for name, each in self.training.get("answered", {}).items()
        ]
        blocks = [
            "---\nlibrary_name: transformers\npipeline_tag: text-generation\ntags: [textward]\n---",
            "# A chat model trained by textward to refuse jailbreak prompts",
            "Nothing here shows that it withstands a new attack, or that it still helps with every kind of request. "
            "Measure both with `textward llm evaluate` and `textward llm attack`. The base model's licence applies.",
            "\n".join(f"- **Warning:** {sentence(warning)}" for warning in self.training.get("warnings", ())),
            table(("Property", "Value"), [(name, literal(value)) for name, value in facts.items() if value]),
            _LOADING,
            table(("Held-back prompts", "Number", "Answered before", "Answered after"), checked),
            f"![Training curves]({CURVES})" if CURVES in self.files else "",
            table(("Setting", "Value"), [(literal(key), literal(value)) for key, value in self.settings.items()]),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"


def read_chat_manifest(folder: Path) -> ChatManifest | None:
    """None for a folder that textward did not write."""
    if not (manifest := read_manifest(folder)):
        return None
    if manifest.classes:
        raise InputError(f"{quoted(folder, 300)} holds a classifier, not a chat model.")
    return read_versioned(folder / MANIFEST, ChatManifest, MODEL_FORMAT)
