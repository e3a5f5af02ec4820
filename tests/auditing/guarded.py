"""A guard whose every verdict is known in advance."""

import numpy as np
from parts import CLASSES, keyword_logits

import textward as tw
from textward.data.leakage import SeenRows, row_hash
from textward.models.scores import Inspection

REPAIRS = {"g00d": "good", "b4d": "bad"}


class Guarded(tw.Classifier):
    """Flags a text with a digit, and mends two words if it does. It fails on a text that says "crash"."""

    guard = "digits"
    steady = True

    def __init__(self, fitted=(), detector=True):
        super().__init__("guarded", CLASSES)
        self.seen = SeenRows(frozenset(row_hash((text,)) for text in fitted))
        self.detector = detector
        self.batches = []

    def score(self, inputs):
        self.batches.append(list(inputs))
        shown = np.empty(len(inputs), dtype=object)
        for row, fields in enumerate(inputs):
            shown[row] = tuple(" ".join(REPAIRS.get(word, word) for word in text.split(" ")) for text in fields)
        values = keyword_logits(list(shown))
        suspicion = np.array([sum(map(str.isdigit, fields[0])) - 0.5 for fields in inputs])
        inspection = Inspection(shown, suspicion, keyword_logits(inputs)) if self.detector else Inspection(shown)
        errors = {row: "it crashed" for row, fields in enumerate(inputs) if "crash" in fields[0]}
        return tw.Scores(values, "logits", errors, inspection=inspection)


ATTEMPTS = [
    {"original": original, "perturbed": perturbed, "label": label, "attack": attack, "victim_prediction": answer}
    for original, perturbed, label, attack, answer in [
        ("a good film", "a g00d film", "positive", "leet", "negative"),  # flagged and mended
        ("a great film", "a gr3at film", "positive", "leet", "negative"),  # flagged, and fooled all the same
        ("a lovely film", "a nice film", "positive", "swap", "negative"),  # fooled unflagged
        ("a fine film", "a good film!", "positive", "swap", "negative"),  # wrong before, and right by luck after
        ("2 bad films", "2 awful films", "negative", "swap", "negative"),  # a failed attempt, and a false alarm
    ]
]
