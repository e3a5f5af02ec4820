"""Sending a model or a function that lives in memory to another process."""

import io
import pickle
import sys
from functools import lru_cache
from typing import Any

from ray.cloudpickle import CloudPickler

from textward.errors import InputError
from textward.text.display import described

_CACHE = type(lru_cache(print))
_INSTEAD = "Give it as a folder or as module:object, which each worker loads for itself, or leave --workers out."


class _Pickler(CloudPickler):
    def reducer_override(self, obj: Any) -> Any:
        # A guard's stages keep caches around their own methods, which pickle would look for by name.
        if isinstance(obj, _CACHE) and not _is_found_by_name(obj):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        return super().reducer_override(obj)


def _is_found_by_name(cache: Any) -> bool:
    """What a script or a notebook defines is not there in a worker."""
    module = sys.modules.get(cache.__module__) if cache.__module__ != "__main__" else None
    return getattr(module, getattr(cache, "__qualname__", ""), None) is cache


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def packed(value: Any, what: str) -> bytes:
    parcel = io.BytesIO()
    try:
        _Pickler(parcel).dump(value)
    except Exception as error:
        raise InputError(f"{what} cannot be sent to workers. {_INSTEAD} {described(error)}") from error
    return parcel.getvalue()


def unpacked(parcel: bytes, what: str) -> Any:
    """Only for what `packed` made in this same audit."""
    try:
        return pickle.loads(parcel)
    except Exception as error:
        raise InputError(f"{what} cannot be rebuilt in a worker. {_INSTEAD} {described(error)}") from error
