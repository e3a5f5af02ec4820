"""Find out how easily a text classifier is fooled by small edits, harden it, and attack it again."""

from typing import TYPE_CHECKING, Any

from textward import llm
from textward.api.auditing import audit
from textward.api.comparing import compare, load_run
from textward.api.demonstration import demo
from textward.api.explaining import explain
from textward.api.exporting import export
from textward.api.guarding import guard
from textward.api.hardening import harden
from textward.api.loading import load
from textward.api.predicting import predict
from textward.api.reviewing import review
from textward.api.serving import asgi_app, serve
from textward.api.studying import study
from textward.api.sweeping import sweep
from textward.auditing.records import Comparison, Record, Run
from textward.data.dataset import Dataset
from textward.data.reading import read
from textward.errors import InputError
from textward.listing import available
from textward.models.classifier import Classifier, Prediction
from textward.models.scores import Scores
from textward.models.wrapping import wrap
from textward.report.reproduced import Reproduction
from textward.report.sweep_results import Sweep
from textward.reproduction.reproducing import reproduce
from textward.saliency.explanation import Explanation
from textward.saliency.study import Study
from textward.training.methods import Method
from textward.training.settings import TrainingSettings

if TYPE_CHECKING:
    from textward.api.estimator import RobustClassifier

__all__ = [
    "Classifier", "Comparison", "Dataset", "Explanation", "InputError", "Method", "Prediction", "Record",
    "Reproduction", "RobustClassifier", "Run", "Scores", "Study", "Sweep", "TrainingSettings",
    "asgi_app", "audit", "available", "compare", "demo", "explain", "export", "guard", "harden", "llm", "load",
    "load_run", "predict", "read", "reproduce", "review", "serve", "study", "sweep", "wrap",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name != "RobustClassifier":
        raise AttributeError(f"module 'textward' has no attribute {name!r}")
    from textward.api.estimator import RobustClassifier  # scikit-learn takes a second to import

    return RobustClassifier
