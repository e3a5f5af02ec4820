"""Loading Hugging Face models by name or from a folder, without running any code that comes with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging

from textward.errors import InputError
from textward.models import networks  # noqa: F401 (registers them with the Auto classes)
from textward.models.devices import find_device
from textward.models.windows import window_length
from textward.text.display import first_line, listed, quoted

MULTI_LABEL = "multi_label_classification"
# transformers would fetch and run kernels from the hub: its own on a GPU, and any that a configuration names.
_NO_CODE = {"trust_remote_code": False, "use_kernels": False, "experts_implementation": None}
_BUILT_IN_ATTENTION = ("eager", "sdpa")  # a choice between these may change the scores


def load_pretrained(
    name: str, new_classes: Sequence[str] | None = None, multi_label: bool = False
) -> tuple[Any, Any, bool]:
    """A sequence classifier in float32, its tokenizer, and whether its head is new.

    A bare encoder gets an untrained head for `new_classes`, and is refused without them.
    `multi_label` is for a model whose configuration doesn't say so.
    """
    config = load_config(name)
    kinds = config.architectures or ()
    declared = any(kind.endswith("ForSequenceClassification") for kind in kinds)
    bare = not declared and any(hasattr(transformers, kind) for kind in kinds)  # made for some other task
    if not bare:
        model, absent = _load_classifier(name, config)
        bare = bool(absent) and not declared  # for a class of the user's own, the weights must tell
    if bare:
        if new_classes is None:
            raise InputError(
                f"{quoted(name, 300)} has no head for classifying texts. Give its name to `harden`, which trains one."
            )
        config.id2label, config.problem_type = dict(enumerate(new_classes)), None
        config.label2id = {label: index for index, label in config.id2label.items()}
        model, absent = _load_classifier(name, config)
        absent = [key for key in absent if key.startswith(f"{model.base_model_prefix}.") and ".pooler." not in key]
    if absent:
        raise InputError(f"{quoted(name, 300)} is incomplete: weights are missing or misshapen: {listed(absent)}.")
    if multi_label:
        model.config.problem_type = MULTI_LABEL
    if model.config.problem_type == "regression" or (
        config.num_labels < 2 and model.config.problem_type != MULTI_LABEL
    ):
        raise InputError(
            f"{quoted(name, 300)} is a regression model, not a classifier. If each of its outputs is a label's logit, "
            f"load it as MODEL#multi-label&label=NAME. It has {listed(config.id2label.values())}."
        )
    tokenizer = load_tokenizer(name)
    if getattr(model.config, "pad_token_id", None) is None:  # decoders can't take a batch without one
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        model.config.pad_token_id = tokenizer.pad_token_id
    return model.eval(), tokenizer, bare


def _load_classifier(name: str, config: Any) -> tuple[Any, list[str]]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # a new head starts the same every time
        kind = transformers.AutoModelForSequenceClassification
        return load_weights(kind, name, config=config, ignore_mismatched_sizes=True)


def load_aid(auto_class: Any, kind: str, name: str, device: str | None) -> tuple[Any, Any]:
    """A language model that an attack consults, and its tokenizer. One made for another task would answer at random."""
    model, made_up = load_weights(auto_class, name)
    if absent := [key for key in made_up if "pooler." not in key]:
        raise InputError(f"{quoted(name, 300)} is no {kind}: it lacks the weights {listed(absent)}.")
    return model.eval().to(find_device(device)), load_tokenizer(name)


def load_config(name: str) -> Any:
    with loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_weights(
    auto_class: Any, name: str, dtype: torch.dtype = torch.float32, **options: Any
) -> tuple[Any, list[str]]:
    """The model, and the names of the weights that had to be made up."""
    named = (options.get("config") or load_config(name))._attn_implementation
    options["attn_implementation"] = named if named in _BUILT_IN_ATTENTION else None
    with loading(name):
        model, report = auto_class.from_pretrained(name, dtype=dtype, output_loading_info=True, **_NO_CODE, **options)
    return model, sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})


def load_tokenizer(name: str) -> Any:
    with loading(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes up when the files are missing
        raise InputError(f"{quoted(name, 300)} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    return tokenizer


def with_weights(digest: Any, model: Any) -> str:
    """Ends a hash with the model's weights."""
    for _, weights in sorted(model.state_dict().items()):
        digest.update(weights.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return str(digest.hexdigest())


def window(model: Any, tokenizer: Any, asked: int | None) -> int:
    """How many tokens to read: `asked`, or else as many as the model takes."""
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:  # RoBERTa counts positions from there
        positions -= model.config.pad_token_id + 1
    special = tokenizer.num_special_tokens_to_add(pair=True)
    return window_length(asked, positions=positions, stated=tokenizer.model_max_length, special=special)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turns whatever stops a model from loading into one message."""
    try:
        with quiet():
            yield
    except Exception as error:  # hubs, archives and parsers each raise their own kinds
        cause = first_line(error)
        if Path(name).is_dir():
            raise InputError(f"Cannot load a model from the folder {quoted(name, 300)}: {cause}") from error
        raise InputError(
            f"Cannot load {quoted(name, 300)}: there is no such folder, and the Hugging Face hub did not supply it. "
            f"Check the name or, if you are offline, give the path of a local copy. ({cause})"
        ) from error


@contextmanager
def quiet() -> Iterator[None]:
    """We check and report what transformers would log. Downloads keep their progress bars."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
