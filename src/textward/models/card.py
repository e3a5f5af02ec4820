"""The README.md of a model folder."""

import json
from typing import Any

from textward.text.display import printable


def model_card(manifest: dict[str, Any], bare_folder: str) -> str:
    facts = {key: value for key, value in manifest.items() if key not in ("noise", "files", "format", "guarded")}
    indented = "\n".join(f"    {line}" for line in json.dumps(facts, indent=2, ensure_ascii=False).split("\n"))
    if manifest["guarded"]:
        return (
            "---\npipeline_tag: text-classification\ntags: [textward]\n---\n\n"
            "# A text classifier guarded by textward\n\n"
            f"Load it with `textward.load(FOLDER)`. `{bare_folder}/`, if it is here, holds the bare model.\n\n"
            "A guard does not prove robustness. Measure that with `textward audit FOLDER DATA`.\n\n"
            f"## How it was made\n\n{printable(indented)}\n"
        )
    return (
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\ntags: [textward]\n---\n\n"
        "# A text classifier saved by textward\n\n"
        "Load it with `textward.load(FOLDER)`. It also loads with `AutoModelForSequenceClassification`, which "
        "ignores thresholds and noise. For a CNN or LSTM, `import textward.models.networks` first, which "
        "registers their classes.\n\n"
        "Training does not prove robustness. Measure that with `textward audit FOLDER DATA`.\n\n"
        f"## How it was made\n\n{printable(indented)}\n"
    )
