"""Every training method on MR with MiniLM: an equal search, a training and the audits; then DisIB's ablation.

Several copies may run at once, each on one core. They share the work between them.
"""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from harness import MINILM, Results, arguments, headline

import textward as tw
from textward.training.methods import METHODS

Settings = dict[str, Any]


def values(key: str, *each: float) -> list[Settings]:
    return [{key: value} for value in each]


def lengths(method: str, *keys: str) -> list[Settings]:
    """The paper's, and three and nine times those."""
    paper = METHODS[method].settings()
    return [{key: round(times * getattr(paper, key), 4) for key in keys} for times in (1, 3, 9)]


SEARCHES = {
    "plain": values("learning_rate", 5e-5, 1e-4, 2e-4),
    "disib": values("sigma_r", 10, 30, 90),
    "noise": values("sigma_r", 10, 30, 90),
    "ib": values("beta", 0.01, 0.1, 1),
    "freelb": lengths("freelb", "step_size"),
    "fat": lengths("fat", "step_size"),
    "tavat": lengths("tavat", "step_size", "radius"),
    "infobert": lengths("infobert", "step_size"),
    "augment": values("share", 0.05, 0.1, 0.2),
    "disib+freelb": lengths("disib+freelb", "step_size", "radius"),
    "ib+freelb": lengths("ib+freelb", "step_size", "radius"),
    "dtrl": values("share", 0.05, 0.1, 0.2),
    "ascc": values("divergence_weight", 1, 4, 16),
    "freelb++": lengths("freelb++", "step_size"),
    "sem": values("distance", 0.15, 0.3, 0.5),
    "rsmi": values("masks", 1, 2, 4),
}
ABLATIONS: dict[str, Settings] = {
    "no reconstructor": {"reconstructor": False},
    "no discriminator": {"discriminator": False},
    "no second line": {"second_line": "off"},
    "no clustering": {"clustering": "off"},
    "shared trunk": {"second_line": "shared"},
}
SWEEP = [
    *values("sigma_r", 3),
    *values("sigma_n", 0.5, 50),
    {"clustering": "both"},
    {"discriminator_loss": "least_squares"},
]
PAPER_ATTACKS = ("textfooler", "deepwordbug", "pwws")
SHORT_TRAINING = {"epochs": 1, "batch_size": 32, "learning_rate": 1e-4}
SEARCH_ROWS, SEARCH_TEXTS, STOCK_TEXTS, ABLATION_TEXTS = 1700, 100, 150, 400
RSMI_TEXTS, RSMI_STOCK_TEXTS = 100, 30  # its answers cost 7 and 50 times as much
ACCURACY_AT_STAKE = 0.03


class Study:
    def __init__(self, data: Path, work: Path, results: Results) -> None:
        self.work, self.results = work, results
        self.train, self.validation, self.test = (
            tw.read(data / "mr" / f"{split}.jsonl.gz") for split in ("train", "validation", "test")
        )

    def lock(self, name: str, wait: bool = True) -> FileLock:
        return FileLock(self.work / f"{name}.lock", timeout=-1 if wait else 0)

    def start(self) -> Path:
        """What every method starts from: the encoder after one epoch of `plain`."""
        with self.lock("start"):
            return self.trained("start", "plain", {"epochs": 1}, MINILM)

    def harden(self, start: Any, method: str, settings: Settings, rows: Any, validation: Any) -> Any:
        """As in the papers: scores are not calibrated, and a random model stays random."""
        noisy = {"inference": "sample"} if "inference" in METHODS[method].settings.model_fields else {}
        options = {"calibrate": False, "keep_failed": True} | noisy | settings
        return tw.harden(start, rows, validation=validation, method=method, set=options)

    def trained(self, name: str, method: str, settings: Settings, start: Any) -> Path:
        folder = self.work / name / "model"
        if not (folder / "textward.json").exists():
            began = time.process_time()
            model = self.harden(start, method, settings, self.train, self.validation)
            seconds = time.process_time() - began
            answers = model.noise_free().predict([row.text for row in self.test])
            right = np.mean([answer.label == row.label for answer, row in zip(answers, self.test, strict=True)])
            figures = {"core_seconds": seconds, "test_accuracy": right, "test_rows": len(self.test)}
            figures |= {key: model.origin.training[key] for key in ("validation", "failed")}
            self.results.store(f"{name}: training", figures | {"settings": settings})
            model.save(folder)
        return folder

    def briefly_trained(self, method: str, settings: Settings) -> Any:
        rows = self.train[:: len(self.train) // SEARCH_ROWS]
        return self.harden(self.start(), method, SHORT_TRAINING | settings, rows, self.validation[::2])

    def trial(self, model: Any, *, audited: bool = True) -> dict[str, Any]:
        figures = {"accuracy": model.origin.training["validation"]["accuracy"]}
        if model.origin.method == "disib":
            stock = tw.audit(model, self.validation, attacks="deepwordbug", limits="stock", examples=STOCK_TEXTS)
            figures["stock deepwordbug"] = stock.summary.accuracy_under_attack
        if audited:
            run = tw.audit(model, self.validation, effort="quick", examples=SEARCH_TEXTS)
            figures |= resistance(run) | {"under_attack": run.summary.accuracy_under_attack}
        return figures

    def chosen(self, method: str) -> Settings:
        """The value that takes the most words to fool, of those that keep the clean accuracy."""
        keys = {f"{method}: search {settings}": settings for settings in SEARCHES[method]}
        with self.lock(f"{method} search"):
            models = {key: self.briefly_trained(method, keys[key]) for key in keys if key not in self.results}
            accuracies = {
                key: (models[key].origin.training["validation"] if key in models else self.results[key])["accuracy"]
                for key in keys
            }
            sound = [key for key in keys if accuracies[key] >= max(accuracies.values()) - ACCURACY_AT_STAKE]
            for key, model in models.items():
                self.results.store(key, self.trial(model, audited=key in sound and len(sound) > 1))
        return SHORT_TRAINING | keys[max(sound, key=lambda key: self.results[key].get("words_to_fool", 0))]

    def audit(self, name: str, title: str, model: Any, **options: Any) -> None:
        def measure() -> dict[str, Any]:
            run = tw.audit(model, self.test, out=self.work / name / title, **options)
            return headline(run.summary.model_dump()) | (resistance(run) if title == "auto" else {})

        self.results.measure(f"{name}: {title}", measure)

    def row(self, name: str, method: str, settings: Settings, start: Any) -> None:
        folder = self.trained(name, method, settings, start)
        self.audit(name, "auto", folder, examples=RSMI_TEXTS if name == "rsmi" else None)
        self.stock(name)

    def stock(self, name: str) -> None:
        options = {"limits": "stock", "examples": RSMI_STOCK_TEXTS if name == "rsmi" else STOCK_TEXTS}
        for attack in PAPER_ATTACKS:
            self.audit(name, f"stock {attack}", self.work / name / "model", attacks=attack, **options)

    def method(self, method: str) -> None:
        self.row(method, method, self.chosen(method), self.start())

    def ablation(self, name: str) -> None:
        self.trained(name, "disib", self.chosen("disib") | ABLATIONS[name], self.start())
        self.typing_errors(name, "as trained", self.model(name))

    def audited_ablation(self, name: str) -> None:
        with self.lock(name):
            self.ablation(name)
        self.audit(name, "auto", self.model(name))

    def papers_freelb(self) -> None:
        """The search's choice suits the default audit, and the paper's own lengths may suit its protocol better."""
        name = "disib+freelb, paper's lengths"
        self.trained(name, "disib+freelb", SHORT_TRAINING, self.start())
        self.stock(name)

    def longer(self) -> None:
        """As a user gets it: every default, from the bare encoder."""
        self.row("disib, 4 epochs", "disib", {}, MINILM)
        self.typing_errors("disib, 4 epochs", "as trained", self.model("disib, 4 epochs"))
        self.typing_errors("disib, 4 epochs", "noise off", self.model("disib, 4 epochs").noise_free())

    def model(self, name: str) -> Any:
        return tw.load(self.work / name / "model")

    def typing_errors(self, name: str, form: str, model: Any) -> None:
        """The cheapest of the paper's attacks, on more texts."""
        self.audit(name, f"deepwordbug, {form}", model, attacks="deepwordbug", limits="stock", examples=ABLATION_TEXTS)

    def controls(self) -> None:
        """Which of DisIB's gain under the paper's protocol needs no training at all."""
        for name in ("plain", "disib"):
            with self.lock(name):
                self.method(name)
            self.typing_errors(name, "as trained", self.model(name))
        disib, noisy, scaled = self.model("disib"), self.model("plain"), self.model("plain")
        self.typing_errors("disib", "noise off", disib.noise_free())
        noisy.noise = disib.noise * self.median_margin(noisy) / self.median_margin(disib)
        self.typing_errors("plain", "with DisIB's noise", noisy)
        for weights in scaled.model.classifier.parameters():
            weights.data *= 100
        self.typing_errors("plain", "logits x100", scaled)
        spread = float(np.linalg.norm(disib.noise[1] - disib.noise[0]))
        margins = {name: self.median_margin(self.model(name)) for name in ("plain", "disib")}
        self.results.store("margins", margins | {"disib's noise": spread})

    def median_margin(self, model: Any) -> float:
        logits = model.noise_free().score([row.fields for row in self.validation[::4]]).logits()
        return float(np.median(np.ptp(logits, axis=1)))

    def sweep(self) -> None:
        def measure(settings: Settings) -> dict[str, Any]:
            return self.trial(self.briefly_trained("disib", settings), audited=False)

        for settings in SWEEP:
            self.results.measure(f"disib: search {settings}", partial(measure, settings))

    def pictures(self) -> None:
        found = tw.study(
            [self.model(name) for name in ("disib", "ib", "plain")], self.test, out=self.work / "study.html"
        )
        self.results.store("silhouettes", {Path(each.model).parent.name: each.silhouette for each in found.models})

    def tasks(self) -> Iterator[tuple[str, Any]]:
        yield from ((method, partial(self.method, method)) for method in SEARCHES)
        yield from ((name, partial(self.ablation, name)) for name in ABLATIONS)
        yield from ((f"{name}, audited", partial(self.audited_ablation, name)) for name in ABLATIONS)
        others = self.controls, self.sweep, self.papers_freelb, self.longer, self.pictures
        yield from ((task.__name__, task) for task in others)


def words_to_fool(run: tw.Run) -> list[int]:
    """0 for a text that is wrong already; for a survivor, one more than may change."""
    cap = run.settings.max_changed
    return [
        max(1, math.floor(cap * len(record.text.split()))) + 1
        if record.outcome == "survived"
        else len(record.edits or ())
        for record in run.records
    ]


def resistance(run: tw.Run) -> dict[str, float]:
    """Nearly every text falls in the end, so these tell models apart better than the final accuracy does."""
    words = np.array(words_to_fool(run))
    return {"words_to_fool": words.mean(), "after_one_word": (words > 1).mean()}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and runs")
    parser.add_argument("only", nargs="*", help="names of methods, ablations or other tasks; by default all")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    study = Study(options.data, options.work, Results("methods", options.fresh))
    tasks = dict(study.tasks())
    for name in options.only or tasks:
        try:
            with study.lock(name, wait=False):
                tasks[name]()
        except Timeout:
            continue  # another copy has it


if __name__ == "__main__":
    main()
