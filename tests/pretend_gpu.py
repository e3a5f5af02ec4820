"""A pretend GPU. It computes on the processor, and refuses what CUDA would: mixed devices, and NumPy on its tensors."""

from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

GPU, PROCESSOR = torch.device("cuda", 0), torch.device("cpu")
MAY_MIX = {"__set__", "_has_compatible_shallow_copy_type", "_fused_adamw_"}
STAY_WHERE_THEY_ARE = {"copy_", "view_as", "expand_as"}
INDEXING = {"__getitem__", "__setitem__"}


def holder(tensor):
    return tensor if tensor.is_sparse else tensor.untyped_storage()


def is_on_gpu(tensor):
    return getattr(holder(tensor), "on_gpu", False)


def tensors_in(*values):
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


def placed(result, on_gpu):
    for tensor in tensors_in(result):
        holder(tensor).on_gpu = on_gpu
    return result


def is_device(value):
    return isinstance(value, torch.device | str) and str(value).partition(":")[0] in ("cuda", "cpu")


class Placement(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
        given = tensors_in(args, kwargs)
        on_gpu = any(map(is_on_gpu, given))
        if name == "device" and on_gpu:
            return GPU
        if name in ("device", "_parse_to"):
            return func(*args, **kwargs)
        if name in ("numpy", "__array__") and on_gpu:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        asked = [torch.device(each) for each in (*args, *kwargs.values()) if is_device(each)]
        if name == "cpu" or asked or (name == "to" and len(given) == 2):
            target = asked[0].type == "cuda" if asked else name == "to" and is_on_gpu(given[1])
            args, kwargs = tree_map(lambda each: PROCESSOR if is_device(each) else each, (args, kwargs))
            result = func(*args, **kwargs)
            shared = any(holder(old) is holder(new) for old in given for new in tensors_in(result))
            return placed(result.clone() if shared and is_on_gpu(result) != target else result, target)
        if on_gpu and name not in MAY_MIX | STAY_WHERE_THEY_ARE:
            checked = [args[0]] if name in INDEXING else given
            if any(each.ndim and not is_on_gpu(each) for each in checked):
                raise RuntimeError(f"{name} expected all tensors to be on the same device")
        if (generator := kwargs.get("generator")) and on_gpu and generator.device == PROCESSOR:
            raise RuntimeError(f"{name} expected a generator on the GPU")
        result = func(*args, **kwargs)
        return placed(result, True) if on_gpu and name not in STAY_WHERE_THEY_ARE else result


@contextmanager
def pretend_gpu():
    real_autocast, real_fork = torch.autocast, torch.random.fork_rng
    replaced = {
        "torch.cuda.is_available": lambda: True,
        "torch.cuda.is_bf16_supported": lambda **_: True,
        "torch.cuda.get_device_name": lambda *_: "pretend",
        "torch.optim.Optimizer._accelerator_graph_capture_health_check": lambda _: None,
        "torch.accelerator.device_index": nullcontext,
        "torch.random.fork_rng": lambda *_, **__: real_fork([], device_type="cpu"),
        "torch.autocast": lambda device_type, *args, **options: real_autocast("cpu", *args, **options),
    }
    with ExitStack() as context:
        for name, replacement in replaced.items():
            context.enter_context(patch(name, replacement))
        context.enter_context(Placement())
        yield
