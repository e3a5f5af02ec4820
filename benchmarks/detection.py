"""TextShield by its paper's protocol: texts made against the bare model, and the tested attack left out of training."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from adversarial import UNSEEN_FROM, spare_rows, test_records, training_records
from audits import loaded, sampled_rows
from harness import Results, arguments
from victims import victim

import textward as tw
from textward.auditing.detection import detection_figures
from textward.guards.checking import set_alarm
from textward.guards.corrector import Corrector, CorrectorState
from textward.guards.detectors.detector import Lesson
from textward.guards.detectors.margin import Margin
from textward.guards.detectors.textshield import TextShield
from textward.guards.evidence import balanced
from textward.guards.frequencies import count_words
from textward.guards.settings import TextShieldSettings
from textward.guards.stages import Stages
from textward.guards.view import View
from textward.saliency.methods import METHODS

FALSE_ALARMS = 0.05
FIRST_SOURCE = {
    "ag_news": {"pwws": 0, "textfooler": 1000, "ga": 2000, "iga": 3000},
    "imdb": {"pwws": 0, "ga": 500, "iga": 750},
}


class Sizes(NamedTuple):
    """What two cores can afford: rows attacked for training and for testing, and clean rows."""

    data: str
    training: dict[str, int]
    test: dict[str, int]
    clean: int


OTHER_LEVELS = {"deepwordbug": 150, "viper": 100, "append": 100}
CASES = {
    "ag_news_cnn": Sizes(
        "ag_news",
        {"pwws": 1000, "iga": 1000, "ga": 1000, "textfooler": 200},
        {"pwws": 500, "iga": 300, "ga": 300, "textfooler": 150, **OTHER_LEVELS, "append": 600},
        1000,
    ),
    "ag_news_lstm": Sizes(
        "ag_news",
        {"pwws": 1000, "iga": 400, "ga": 400},
        {"pwws": 300, "iga": 150, "ga": 150, "textfooler": 150, **OTHER_LEVELS, "append": 300},
        1000,
    ),
    "ag_news": Sizes(
        "ag_news",
        {"pwws": 400, "textfooler": 300},
        {"pwws": 150, "iga": 50, "ga": 50, "textfooler": 150, **OTHER_LEVELS},
        500,
    ),
    "imdb_cnn": Sizes(
        "imdb",
        {"pwws": 500, "iga": 500, "ga": 250},
        {"pwws": 300, "iga": 150, "ga": 150, "textfooler": 150, "deepwordbug": 150, "viper": 100, "append": 300},
        500,
    ),
}


class RememberingView(View):
    """Computes each text's four maps and its scores once, however many detectors read them."""

    def __init__(self, model: tw.Classifier) -> None:
        super().__init__(model, self._score)
        self._maps: dict[Any, Any] = {}
        self._logits: dict[Any, Any] = {}

    def _score(self, inputs: Sequence[Any]) -> tw.Scores:
        if new := [fields for fields in dict.fromkeys(inputs) if fields not in self._logits]:
            self._logits.update(zip(new, self.model.score(new).values, strict=True))
        return tw.Scores(np.array([self._logits[fields] for fields in inputs]), "logits")

    def saliency(self, **options: Any) -> Any:
        def maps(inputs: Sequence[Any], methods: Any) -> list[Any]:
            new = [fields for fields in dict.fromkeys(inputs) if fields not in self._maps]
            self._maps.update(zip(new, View.saliency(self)(new, METHODS), strict=True))
            return [self._maps[fields] for fields in inputs]

        return maps


class Study:
    def __init__(self, data: Path, work: Path, name: str) -> None:
        self._data, self._sizes, self._folder = data, CASES[name], victim(data, work, name)
        self._view = RememberingView(loaded(self._folder))
        known = tw.read(data / self._sizes.data / "train.jsonl.gz")[: UNSEEN_FROM[self._sizes.data]]
        self._counts = count_words(row.fields for row in known)
        self._calibration = tw.read(spare_rows(data, self._sizes.data)[-self._sizes.clean :]).examples
        self._clean = tw.read(sampled_rows(data, self._sizes.data, self._sizes.clean)).examples
        self.trained, self._margin = cache(self._trained), self.around(Margin({}, {}))

    def training(self, attack: str) -> list[tw.Record]:
        first = FIRST_SOURCE[self._sizes.data][attack]
        return training_records(
            self._data, self._sizes.data, self._folder, attack, slice(first, first + self._sizes.training[attack])
        )

    def test(self, attack: str) -> list[tw.Record]:
        return test_records(self._data, self._sizes.data, self._folder, attack, self._sizes.test[attack])

    def _trained(self, *left_out: str, share: float = 1.0, **settings: Any) -> tuple[Stages, int]:
        made = [self.training(attack) for attack in self._sizes.training if attack not in left_out]
        records = [record for own in made for record in own[: int(share * len(own))]]
        evidence = balanced(records, [], TextShield.shares, seed=0)
        lesson = Lesson(self._view, evidence, self._counts, TextShieldSettings(**settings), FALSE_ALARMS, 0)
        return self.around(TextShield.fit(lesson)), sum(record.outcome == "fooled" for record in records)

    def around(self, detector: Any) -> Stages:
        stages = Stages(detector=detector, corrector=self.corrector())
        return replace(stages, alarm=set_alarm(self._view, stages, self._calibration, FALSE_ALARMS))

    def corrector(self, **changes: Any) -> Corrector:
        paper = {"beta": 0.4, "suspects": "gradient", "synonyms": "wordnet"}
        return Corrector(CorrectorState(counts=self._counts.kept, **paper | changes))

    def replayed(self, stages: Stages, attack: str) -> dict[str, Any]:
        """As in the paper, accuracy is plainly that on the texts that the attack left, changed or not."""
        records = self.test(attack)
        fooled = np.array([record.outcome == "fooled" for record in records])
        texts = [record.adversarial_fields or record.fields for record in records]
        clean, attacked = (stages.answer(self._view, inputs) for inputs in ([row.fields for row in self._clean], texts))
        figures = {
            "rows": len(records),
            "successes": int(fooled.sum()),
            "clean_accuracy": self._right(clean, self._clean).mean(),
            "accuracy": self._right(attacked, records).mean(),
            "successes_repaired": self._right(attacked, records)[fooled].mean() if fooled.any() else None,
        }
        if clean.suspicion is not None and fooled.any():
            found = detection_figures(clean.suspicion, attacked.suspicion[fooled]).model_dump()
            if isinstance(stages.detector, TextShield):  # the paper flags wherever the detector's odds pass even
                even = stages.alarm.suspicion(np.zeros(1))
                paper = detection_figures(clean.suspicion - even, attacked.suspicion[fooled] - even)
                figures |= {"f1_at_even_odds": paper.f1, "false_alarms_at_even_odds": paper.false_alarms}
            figures |= {
                name: found[name] for name in ("f1", "auroc", "recall", "false_alarms", "recall_at_1", "recall_at_5")
            }
        return figures

    def compared(self, attack: str) -> dict[str, Any]:
        stages, texts = self.trained(*{attack} & self._sizes.training.keys())
        return {
            "bare": self.replayed(Stages(), attack),
            "textshield": self.replayed(stages, attack) | {"training_texts": texts},
            "margin": self.replayed(self._margin, attack),
        }

    def ablations(self) -> dict[str, Any]:
        """One detector serves both tested attacks, so both are left out."""
        tested = ("pwws", "textfooler")
        whole = self.trained(*tested)[0]
        variants = {"whole": whole, "without all": Stages(corrector=self.corrector())}
        variants |= {f"without {method}": self.trained(*tested, without=method)[0] for method in METHODS}
        variants |= {f"{texts} texts": stages for stages, texts in (self.trained(*tested, share=s) for s in (0.1, 0.3))}
        variants["order=text"] = self.trained(*tested, order="text", most_words=128)[0]
        changes = [{"beta": beta} for beta in (0.0, 0.2, 0.6, 0.8, 1.0)] + [{"synonyms": "both"}]
        changes += [{"suspects": kind} for kind in ("verbs", "nouns", "nouns+verbs", "rare")]
        for change in changes:
            variants["{}={}".format(*next(iter(change.items())))] = replace(whole, corrector=self.corrector(**change))
        return {name: {attack: self.replayed(stages, attack) for attack in tested} for name, stages in variants.items()}

    def _right(self, scores: tw.Scores, rows: Sequence[Any]) -> Any:
        model = self._view.model
        return model.rule.decide(scores) == [model.classes.index(row.label) for row in rows]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and their attacked texts")
    parser.add_argument("names", nargs="*", default=list(CASES), help="the victims; by default, all")
    chosen = parser.parse_args()
    for case in chosen.names:
        results, study = Results(f"detection_{case}", chosen.fresh), Study(chosen.data, chosen.work, case)
        for name in CASES[case].test:
            results.measure(name, lambda name=name, study=study: study.compared(name))
        if case == "ag_news_cnn":
            results.measure("ablations", study.ablations)
