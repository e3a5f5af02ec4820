"""The routes of the service."""

import asyncio
import json
from collections.abc import Collection
from importlib.metadata import version
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from textward.models.classifier import Classifier
from textward.serving.access import is_key
from textward.serving.batching import Batcher
from textward.serving.front import Front
from textward.serving.intake import Intake
from textward.serving.limits import Limits
from textward.serving.metrics import Metrics
from textward.serving.page import trial_page
from textward.serving.predictor import Predictor
from textward.serving.schema import TRUNCATED, Health, predict_description

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def build_app(
    model: Classifier, precision: str, limits: Limits, key: str | None, allowed_hosts: Collection[str]
) -> FastAPI:
    metrics, intake = Metrics(model.classes), Intake(limits)
    batcher = Batcher(Predictor(model, precision), limits.max_queue, metrics)
    html, page_headers = trial_page(limits, keyed=key is not None)

    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="textward", version=version("textward"), docs_url=None, redoc_url=None)
    app.add_middleware(Front, allowed_hosts=allowed_hosts, metrics=metrics)

    async def check_key(given: _Bearer) -> None:
        if not (given and key and is_key(given.credentials, key)):
            message = "The API key is missing or wrong. Send Authorization: Bearer KEY."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    keyed = [] if key is None else [Depends(check_key)]

    @app.post("/predict", dependencies=keyed, **predict_description(limits, key is not None))
    async def predict(request: Request) -> Response:
        """One prediction for each text, in order. A pair is a list of two strings."""
        texts = await intake.texts(request)
        answers = await asyncio.wrap_future(batcher.submit(texts)) if texts else []
        metrics.count_answers(answers)
        body = json.dumps([vars(answer.prediction) for answer in answers])  # in ASCII, which can hold a lone surrogate
        truncated = ",".join(str(position) for position, answer in enumerate(answers) if answer.truncated)
        return Response(body, headers={TRUNCATED: truncated} if truncated else None, media_type="application/json")

    @app.get("/health")
    async def health() -> Health:
        """The model's classes and rule, and what a request may hold."""
        return Health(
            status="ok",
            classes=list(model.classes),
            thresholds=model.rule.thresholds,
            guard=model.guard,
            detector=getattr(model, "has_detector", model.guard is not None),  # a guard of your own class may flag
            max_texts=limits.max_texts,
            max_characters=limits.max_characters,
        )

    @app.get("/metrics", dependencies=keyed, response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Counts and times, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers=page_headers)

    return app
