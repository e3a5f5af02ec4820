"""Prometheus metrics. No label's value comes from a request, so their number is bounded."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from textward.serving.predictor import Answer

_PATHS = ("/", "/predict", "/health", "/metrics", "/openapi.json")
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_TEXTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)


class Metrics:
    def __init__(self, classes: Sequence[str]) -> None:
        self.registry = own = CollectorRegistry()  # a process may hold several services
        ProcessCollector(registry=own)
        self.waiting = Gauge("textward_waiting_texts", "Texts in the queue.", registry=own)
        self.batch_texts = Histogram("textward_batch_texts", "Texts in a batch.", buckets=_TEXTS, registry=own)
        self._requests = Counter("textward_requests", "Requests answered.", ["path", "status"], registry=own)
        self._seconds = Histogram(
            "textward_predict_seconds", "Time to answer /predict with 200.", buckets=_SECONDS, registry=own
        )
        self._flagged = Counter("textward_flagged", "Texts that the guard flagged.", registry=own)
        self._truncated = Counter("textward_truncated", "Texts whose end the model did not read.", registry=own)
        predicted = Counter("textward_predictions", "Texts answered.", ["label"], registry=own)
        self._predicted = {name: predicted.labels(name) for name in classes}

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests.labels(path if path in _PATHS else "other", status).inc()
        if (path, status) == ("/predict", 200):
            self._seconds.observe(seconds)

    def count_answers(self, answers: Sequence[Answer]) -> None:
        for prediction, truncated in answers:
            self._flagged.inc(prediction.flagged)
            self._truncated.inc(truncated)
            if prediction.label in self._predicted:
                self._predicted[prediction.label].inc()
