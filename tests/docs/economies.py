"""What keeps the examples cheap: less work, asked for only through options that an example leaves open."""

import sys

import textward as tw
from textward.api import estimator
from textward.api.spreading import Spread

QUERIES = 50
_FEW_ATTACKED_TEXTS = {"per_class": 10, "attacks": "deepwordbug"}
_SETTINGS = {"textshield": _FEW_ATTACKED_TEXTS | {"epochs": 1, "most_words": 4}, "wdr": _FEW_ATTACKED_TEXTS}


def _training(given):
    return {"epochs": 1, "set": {"tie": 0} if given.get("method", "ward") == "ward" else {}}


_SAVINGS = {
    (tw, "audit"): lambda given: {} if given.get("replay") else {"max_queries": QUERIES},
    (tw, "harden"): _training,
    (estimator, "harden"): _training,
    (tw, "guard"): lambda given: {"set": _SETTINGS.get(given.get("method"), {})},
    (tw, "sweep"): lambda given: {"epochs": 1, "attacks": ["deepwordbug"], "examples": 2},
    (tw.llm, "harden"): lambda given: {"epochs": 1, "set": {"everyday": False, "answer_tokens": 8}},
}


def economise(monkeypatch):
    for (module, name), savings in _SAVINGS.items():
        monkeypatch.setattr(module, name, _cheaper(getattr(module, name), savings))
    # --workers and --ray audit in this process, and nothing can start a Ray.
    monkeypatch.setattr(Spread, "asked_for", lambda *_, **__: None)
    monkeypatch.setitem(sys.modules, "ray", None)


def _cheaper(function, savings):
    def call(*arguments, **given):
        for name, saving in savings(given).items():
            if not given.get(name):
                given[name] = saving
            elif isinstance(given[name], dict):
                given[name] = saving | given[name]
        return function(*arguments, **given)

    return call
