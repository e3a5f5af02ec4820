"""The protocol, as OpenAPI describes it."""

from typing import Any, Literal

from pydantic import BaseModel

from textward.models.classifier import Prediction
from textward.serving.intake import UPLOAD_SECONDS
from textward.serving.limits import Limits

TRUNCATED = "Textward-Truncated"
"""A header, as the body is just what `predict --json` prints."""


class Health(BaseModel):
    status: Literal["ok"]
    classes: list[str]
    thresholds: dict[str, float]
    guard: str | None
    detector: bool
    max_texts: int
    max_characters: int


class Refusal(BaseModel):
    detail: str


def predict_description(limits: Limits, keyed: bool) -> dict[str, Any]:
    """The route's keywords. It reads its body itself, so that the key and the size are checked first."""
    text = {"type": "string", "maxLength": limits.max_characters}
    pair = {"type": "array", "items": text, "minItems": 2, "maxItems": 2}
    texts = {"type": "array", "items": {"anyOf": [text, pair]}, "maxItems": limits.max_texts}
    body = {"type": "object", "required": ["texts"], "properties": {"texts": texts}}
    content = {"application/json": {"schema": body, "example": {"texts": ["a warm, funny film"]}}}
    refusals = {
        400: "The body is not JSON, or the Host is not allowed.",
        **({401: "The API key is missing or wrong."} if keyed else {}),
        408: f"The body took over {UPLOAD_SECONDS} seconds to arrive.",
        413: f"Over {limits.max_body:,} bytes, too many texts, or too long a text.",
        415: "A browser sent something other than application/json.",
        422: "The JSON has another shape, or a zero-shot model was sent a pair.",
        500: "The model failed on this request.",
        503: "The queue is full. Retry-After says how many seconds to wait.",
    }
    truncated = {"description": "Positions, from 0, of any texts whose end went unread.", "schema": {"type": "string"}}
    return {
        "response_model": list[Prediction],
        "responses": {
            200: {"headers": {TRUNCATED: truncated}},
            **{status: {"model": Refusal, "description": why} for status, why in refusals.items()},
        },
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }
