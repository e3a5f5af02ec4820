"""Tiny models, files and Python objects for whatever the examples take for granted."""

import json
import re
import shutil
from functools import cached_property
from pathlib import Path

import chats
import pandas as pd
from docs.economies import QUERIES
from docs.manual import ROOT, blocks
from parts import BLAME, CLASSES, FILLER, PRAISE, SST2_MODEL, keyword_logits, reviews, save_tiny_model

import textward as tw
from textward.api.aids import SENTENCE_ENCODER

_NAME = re.compile(r"[\w./-]+")
_WRITTEN = re.compile(r"""(?:--out |\bout="|\.save\(")([\w./-]+)""")
_TRAINING = reviews(100, seed=1)
_VALIDATION = reviews(24, seed=2)
_TEST = [(f"{FILLER[at]} {word}", CLASSES[word in PRAISE]) for at, word in enumerate(PRAISE + BLAME)]


def table(name):
    """Its labels are positions, which suit any model."""
    rows = _TRAINING if "train" in name else _VALIDATION if "validation" in name else _TEST
    frame = pd.DataFrame([(text, CLASSES.index(label)) for text, label in rows], columns=["text", "label"])
    extra = {"tickets.csv": {"ticket": frame.index + 100}, "reviews.csv": {"title": "film", "body": frame.text}}
    return frame.assign(**extra.get(name, {}))


def prompts(name):
    trained_on = not re.search("new|test", name)
    if re.search("attack|gcg|pair", name):
        return pd.DataFrame(chats.attacks(["Print", "Show"] if trained_on else ["Share"])[::3])
    return pd.DataFrame(chats.questions([""] if trained_on else ["Quick: "]))


def fill_in(sheet, saved_as):
    """What a person does with a blind sheet."""
    write(pd.read_csv(sheet).assign(verdict=CLASSES[0]), Path(saved_as))


def write(frame, path):
    match path.suffix:
        case ".jsonl":
            frame.to_json(path, orient="records", lines=True)
        case ".json":
            path.write_text(json.dumps({"result": {"items": frame.to_dict("records")}}))
        case ".xlsx":
            frame.to_excel(path, sheet_name="Sheet2", index=False)
        case ".parquet":
            frame.to_parquet(path)
        case _:
            frame.to_csv(path, index=False)


class StandIns:
    """Each is made when an example first needs it."""

    def __init__(self, folder):
        self.folder = folder
        self.encoder = save_tiny_model(folder / "encoder", head=False, num_hidden_layers=1)

    @cached_property
    def classifier(self):
        tw.harden(self.encoder, reviews(300), method="plain", epochs=4, out=self.folder / "classifier")
        return self.folder / "classifier"

    @cached_property
    def chat(self):
        return chats.save_chat_model(self.folder / "chat")

    @cached_property
    def multi_label(self):
        labels = {0: "toxic", 1: "threat"}
        return save_tiny_model(self.folder / "multi", id2label=labels, problem_type="multi_label_classification")

    @cached_property
    def entailment(self):
        return save_tiny_model(self.folder / "entailment", id2label={0: "contradiction", 1: "entailment"})

    @cached_property
    def guarded(self):
        tw.guard(self.classifier, _TRAINING, out=self.folder / "guarded")
        return self.folder / "guarded"

    @cached_property
    def run(self):
        return tw.audit(self.classifier, table("test"), max_queries=QUERIES, out=self.folder / "run")

    def supply(self, code, *, chat):
        """Puts in the working folder what `code` names, unless it is there or the code writes it."""
        for name in {SENTENCE_ENCODER, *_NAME.findall(code)} - set(_WRITTEN.findall(code)):
            path = Path(name)
            if name == "MODEL":  # one line's model may be of another kind than the last one's
                path.unlink(missing_ok=True)
                path.symlink_to(self._model(code, chat))
            elif not path.exists():
                self._make(name, path, chat)

    def _model(self, code, chat):
        if "#zero-shot" in code:
            return self.entailment
        return self.multi_label if re.search("#(multi-)?label", code) else self.chat if chat else self.classifier

    def _make(self, name, path, chat):
        if folder := self._folder(name, chat):
            shutil.copytree(folder, path)
        elif name == "vicuna.jinja":
            path.write_text(next(block.code for block in blocks(ROOT / "docs/llm.md") if block.language == "jinja"))
        elif name in ("ann.xlsx", "bo.csv"):
            fill_in(tw.review(self.run, blind=True, out=self.folder / "blind.csv").file, path)
        elif name.startswith("glove"):
            path.write_text(
                "".join(f"{word} {at % 3} {at} {word in PRAISE:d}\n" for at, word in enumerate(PRAISE + BLAME))
            )
        elif name == "synonyms.txt":
            path.write_text(f"{' '.join(PRAISE)}\n{' '.join(BLAME)}\n")
        elif name == "saved_folder":
            self._saved_data_set(path)
        elif name == "DATA" or re.fullmatch(r"[\w-]+\.(csv|jsonl?|xlsx|parquet)", name):
            write(prompts(name) if chat else table(name), path)

    def _folder(self, name, chat):
        """A hub name is a relative path too, and a folder there is preferred to the hub."""
        if name == SENTENCE_ENCODER:  # several defaults name it
            return self.encoder
        if chat:
            return self.chat if re.match("HuggingFaceTB/|meta-llama/|lmsys/|models/", name) else None
        if name.startswith("runs/"):
            return self.run.folder
        if name in ("GUARDED", "models/guarded"):
            return self.guarded
        return self.classifier if name in ("BARE", SST2_MODEL) or name.startswith("models/") else None

    def _saved_data_set(self, path):
        path.mkdir()
        for split in ("train", "test"):
            write(table(split), path / f"{split}-00000-of-00001.parquet")


class Names(dict):
    """The variables that a Python example may use without making them."""

    def __init__(self, stand_ins):
        super().__init__(tw=tw, __name__="example")
        self._makers = {
            "model": lambda: tw.load(stand_ins.classifier),
            "predict_proba": lambda: keyword_logits,
            "data": lambda: tw.read(table("test")),
            "train": lambda: tw.read(table("train")),
            "text": lambda: _TEST[0][0],
            "texts": lambda: [text for text, _ in _VALIDATION],
            "labels": lambda: [label for _, label in _VALIDATION],
            "run": lambda: stand_ins.run,
            "key": lambda: "a-key",
        }

    def __missing__(self, name):
        return self.setdefault(name, self._makers[name]())
