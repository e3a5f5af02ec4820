"""The README.md of a model folder. Earlier releases recorded less, so every figure may be missing."""

from collections.abc import Callable, Iterator
from typing import Any

from textward.models.markdown import literal, sentence, table

CURVES = "curves.svg"
_PREDICTS_OTHERWISE_IN_TRANSFORMERS, _ONNX = 3, 4  # formats

Facts = dict[str, Any]


def model_card(manifest: Facts, bare_folder: str) -> str:
    guarded, training = manifest.get("guarded"), manifest.get("training") or {}
    portable = not guarded and manifest.get("format") not in (_PREDICTS_OTHERWISE_IN_TRANSFORMERS, _ONNX)
    library = "library_name: transformers\n" if portable else ""
    export = manifest.get("export")
    verb = "guarded" if guarded else "exported" if export else "trained" if manifest.get("method") else "saved"
    measured = _guard_figures(training) if guarded else _training_figures(training)
    settings = [(literal(key), literal(value)) for key, value in (manifest.get("settings") or {}).items()]
    blocks = [
        f"---\n{library}pipeline_tag: text-classification\ntags: [textward]\n---",
        f"# A text classifier {verb} by textward",
        "> **Training failed. Do not use this model:** it was no better than always naming the commonest class."
        if training.get("failed")
        else "",
        "Nothing here shows that it is hard to fool. Only an audit does: `textward audit FOLDER DATA`, on new rows.",
        *_section("Warnings", "\n".join(f"- {sentence(warning)}" for warning in training.get("warnings") or ())),
        *_section("The model", table(("Property", "Value"), _properties(manifest))),
        *_section("Loading it", *_loading(manifest, bare_folder, portable)),
        *_section("Agreement with the original", *(_export_figures(export) if export else ())),
        *_section(
            "Measured before the export" if export and (not guarded or export.get("guard")) else "Measured",
            *measured,
            f"![Training curves]({CURVES})" if CURVES in manifest.get("files", ()) else "",
        ),
        *_section("Settings", table(("Setting", "Value"), settings)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(title: str, *blocks: str) -> list[str]:
    return [f"## {title}", *blocks] if any(blocks) else []


def _properties(manifest: Facts) -> Iterator[tuple[str, str]]:
    yield "Base model", literal(manifest["base_model"])
    if method := manifest.get("method"):
        yield "Guard" if manifest.get("guarded") else "Method", literal(method)
    yield "Classes, in order", ", ".join(map(literal, manifest["classes"]))
    bars = [f"{literal(name)} at {_number(bar)}" for name, bar in (manifest.get("thresholds") or {}).items()]
    yield "Decision", f"A class wins once its probability reaches: {', '.join(bars)}" if bars else "The top score"
    if length := manifest.get("max_length"):
        yield "Tokens read of each text", _number(length)
    if manifest.get("noise"):
        yield "Noise", "On in predictions, so answers vary"


def _loading(manifest: Facts, bare_folder: str, portable: bool) -> Iterator[str]:
    yield '```python\nimport textward\n\nmodel = textward.load(FOLDER)\nmodel.predict(["a text"])\n```'
    if manifest.get("guarded"):
        yield (
            f"`{bare_folder}/`, if it is here, holds the bare model, which has no guard when loaded alone. A model or "
            "a guard that is your own code is not in the folder: give it as `base=` or `method=`."
        )
    elif manifest.get("format") == _ONNX:
        yield (
            "It needs no torch. Any ONNX runtime can also run `model.onnx` on the tokens of `tokenizer.json`: it gives "
            "logits, and knows nothing of thresholds."
        )
    elif portable:
        yield (
            "It also loads with `AutoModelForSequenceClassification`, which ignores thresholds and noise. For a CNN "
            "or LSTM, `import textward.models.networks` first, which registers their classes."
        )
    else:
        yield (
            "**Load it only with textward.** Its weights load in plain `transformers`, but would not predict the "
            "same there, because its method also acts in every prediction."
        )


def _training_figures(training: Facts) -> Iterator[str]:
    kept, epochs = training.get("best_epoch"), training.get("epochs")
    yield _figure_table(
        ("Training rows", training.get("rows"), _number),
        ("Validation rows", training.get("validation_rows"), _number),
        ("Seconds of training", training.get("seconds"), _number),
        ("Epoch kept", kept if epochs else None, lambda epoch: f"{_number(epoch)} of {len(epochs or ())}"),
        ("Temperature, which the logits were divided by", training.get("temperature"), _number),
    )
    before, after = training.get("validation_before"), training.get("validation")
    if after:
        sides = {"Before": before, "After": after} if before else {"After": after}
        named = (("Accuracy", "accuracy", _percent), ("Macro-F1", "macro_f1", _percent), ("Loss", "loss", _number))
        rows = [(name, *(form(side.get(key)) for side in sides.values())) for name, key, form in named if key in after]
        yield table(("On the validation rows", *sides), rows)
        yield "These are for the top score, without noise. The same rows chose the epoch, so new rows may score lower."
    if refitted := training.get("thresholds"):
        yield "Thresholds were refitted to keep the base model's false-positive rate on validation rows:"
        columns = (("before", _number), ("after", _number), ("false_positive_rate", _percent), ("rows", _number))
        yield table(
            ("Class", "Threshold before", "Threshold after", "False-positive rate", "Rows of other classes"),
            [(literal(name), *(form(each.get(key)) for key, form in columns)) for name, each in refitted.items()],
        )


def _guard_figures(fitting: Facts) -> Iterator[str]:
    check, found = fitting.get("check") or {}, fitting.get("detection") or {}
    yield _figure_table(
        ("Rows fitted on", fitting.get("rows"), _number),
        ("Adversarial texts fitted on", fitting.get("adversarial_texts"), _number),
        ("Rows held back", fitting.get("held_rows"), _number),
        ("False alarms that the threshold was set for", fitting.get("false_alarms"), _percent),
        ("Held-back rows checked", check.get("rows"), _number),
        ("Accuracy on them, bare", check.get("bare_accuracy"), _percent),
        ("Accuracy on them, guarded", check.get("guarded_accuracy"), _percent),
        ("Share of them rewritten", check.get("rewritten"), _percent),
        ("Further adversarial texts, made against the bare model", found.get("adversarial"), _number),
        ("Of those, flagged", found.get("adversarial_flagged"), _number),
        ("Seconds of fitting", fitting.get("seconds"), _number),
    )
    if found:
        yield "An attacker who knows the guard will be flagged less often."


def _export_figures(export: Facts) -> Iterator[str]:
    found = export.get("agreement") or {}
    yield _figure_table(
        ("Original", export.get("original"), literal),
        ("Precision of the ONNX model", export.get("precision"), literal),
        ("Megabytes", export.get("megabytes"), _number),
        ("Compared on", export.get("checked_on"), literal),
        ("Compared behind the guard", export.get("guard"), literal),
        ("Texts compared", found.get("texts"), _number),
        ("Of those, given the same answer", found.get("same_answers"), _number),
        ("Largest difference of a probability", found.get("largest_difference"), _number),
        ("Mean difference of a probability", found.get("mean_difference"), _number),
        ("Largest effect of a text's batch on a logit", found.get("batch_difference"), _number),
    )


def _figure_table(*figures: tuple[str, Any, Callable[[Any], str]]) -> str:
    return table(("Figure", "Value"), [(name, form(value)) for name, value, form in figures if value is not None])


def _number(value: object) -> str:
    if not isinstance(value, int | float):
        return "n/a" if value is None else literal(value)
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    # A threshold just short of 1 must not read as 1.
    return f"{value:.4g}" if not 0.999 < value < 1 else repr(float(value))


def _percent(share: object) -> str:
    return f"{100 * share:.4g}%" if isinstance(share, int | float) else _number(share)
