"""From a URL to a classifier, finding out which kind of service answers there."""

from typing import Any

from textward.errors import InputError
from textward.models.model_options import ModelOptions
from textward.models.remote.chat import ChatClassifier
from textward.models.remote.classifier import MISSHAPEN, RemoteClassifier
from textward.models.remote.endpoint import Endpoint, Failure, Refusal
from textward.models.remote.hugging_face import HuggingFaceClassifier
from textward.models.remote.served import ServedClassifier, service_root

_SHARED = ("api", "labels", "key_env", "rate", "concurrency", "retries", "timeout")
_OWN = {"textward": ("batch_size",), "huggingface": ("multi_label",), "openai": ("model", "prompt", "max_tokens")}


def open_endpoint(url: str, options: ModelOptions) -> RemoteClassifier:
    endpoint = Endpoint(url, options)
    address, api = endpoint.address, options.api or _evident_api(endpoint, options)
    health = _health(endpoint) if api in (None, "textward") else {}
    apis = [api] if api else ["textward"] if health.get("classes") else ["huggingface", "textward"]
    if health.get("status") == "ok" or address.url.path.endswith("/predict"):
        apis.sort(key=lambda name: name != "textward")
    causes = []
    for name in apis:
        try:
            model = _opened(name, endpoint, options, health)
        except InputError:
            raise
        except (Failure, *MISSHAPEN) as error:
            causes.append(f"as {name}, {error if isinstance(error, Failure) else 'the answer has another shape'}")
            if getattr(error, "status", None) in (429, 503):
                break
            continue
        options.allow(f"An endpoint of the kind {name}", *_SHARED, *_OWN[name])
        model.code = None if address.is_private else options.written_after(address.shown)
        return model
    raise InputError(
        f"{address.shown} did not classify a text ({'; '.join(causes)}). Check the URL, and say what it is with "
        "URL#api=textward, huggingface or openai."
    )


def _opened(api: str, endpoint: Endpoint, options: ModelOptions, health: dict[str, Any]) -> RemoteClassifier:
    if api == "textward":
        return ServedClassifier(endpoint, options, health)
    return (ChatClassifier if api == "openai" else HuggingFaceClassifier)(endpoint, options)


def _evident_api(endpoint: Endpoint, options: ModelOptions) -> str | None:
    if options.model or endpoint.address.url.path.rstrip("/").endswith(("/chat/completions", "/v1")):
        return "openai"
    return "huggingface" if endpoint.address.is_within("huggingface.co", "huggingface.cloud") else None


def _health(endpoint: Endpoint) -> dict[str, Any]:
    """Empty if the service has no such page."""
    try:
        health = endpoint.get(f"{service_root(endpoint)}/health")
    except (Failure, Refusal) as error:
        if isinstance(error, Refusal) and error.status is None:
            raise
        return {}
    return health if isinstance(health, dict) else {}
