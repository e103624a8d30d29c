"""This module pretends that the machine has one GPU, so that the GPU branch can run on a CPU.

Inside `with pretend_gpu()`, torch reports a device "cuda:0". A tensor on it wraps a CPU tensor, so
it has true numbers. It keeps the rules of a GPU: it mixes with no CPU tensor, and gives no NumPy
array. Lightning, torch's optimisers and xmtc all run unchanged.

A build of torch without CUDA cannot label a tensor "cuda". So to torch's C++ code the label is
"cpu:1", and `_Relabelling` translates between the two wherever Python code meets a device.

It says nothing of CUDA's kernels or NCCL, and mixed precision follows the CPU's rules.
"""

import weakref
from collections import Counter
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch import Tensor
from torch.optim.optimizer import _foreach_supported_types
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten

GPU, _LABEL = torch.device("cuda", 0), torch.device("cpu", 1)
_PROPERTIES = SimpleNamespace(name="Pretend GPU", major=8, minor=0, total_memory=80 * 2**30)

_TRANSFERS = (aten.to, aten._to_copy, aten.copy_, aten._has_compatible_shallow_copy_type)
# A GPU's tensor can be indexed by the CPU's, but not the other way round.
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
# These functions build a tensor from Python's values, out of a dispatch mode's sight.
_CONSTRUCTORS = (torch.tensor, torch.as_tensor, Tensor.new_tensor)
_MAX_MODE = 2  # This is the number of `embedding_bag`'s mode "max".


class _OnGpu(Tensor):
    """An `_OnGpu` is a tensor on the pretend GPU. `inner` is the CPU tensor with its numbers."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    is_cpu, is_cuda = False, True

    def __new__(cls, inner):
        strides = {} if inner.is_sparse else {"strides": inner.stride()}
        with torch.inference_mode(inner.is_inference()):
            outer = Tensor._make_wrapper_subclass(
                cls, inner.shape, dtype=inner.dtype, layout=inner.layout, device=_LABEL, **strides
            )
        outer.inner = inner
        return outer

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise RuntimeError("a tensor of the pretend GPU was used after `pretend_gpu` ended")

    def __repr__(self):
        return f"on the pretend GPU: {self.inner!r}"

    def __format__(self, specification):
        return format(self.inner.detach(), specification)

    def __reduce_ex__(self, protocol):
        """Save the numbers alone. Checkpoints are loaded onto the CPU in any case."""
        return self.inner.__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        return self.detach().clone()

    def numpy(self):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def tolist(self):
        return self.inner.tolist()

    def untyped_storage(self):
        return self.inner.untyped_storage()

    def data_ptr(self):
        return self.inner.data_ptr()

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, other):
        Tensor.data.__set__(self, other)
        self.inner = other.inner


class PretendGpu(TorchDispatchMode):
    """This mode runs each operation on the CPU tensors inside, after it has checked their devices.

    Attributes:
        free_bytes: The memory that the GPU reports as free, of its 80 GiB.
        operations: How often each operation has run on the GPU, by its name.
        used_tf32: Whether any convolution, or its gradient, was allowed to round to TF32.
        peak_bytes: The most that its tensors have held at once. A kernel's own memory is not seen.
    """

    def __init__(self):
        super().__init__()
        self.free_bytes = _PROPERTIES.total_memory
        self.operations, self.used_tf32 = Counter(), False
        self.peak_bytes, self._bytes, self._storages = 0, 0, weakref.WeakSet()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        leaves = tree_leaves((args, kwargs))
        wrappers = {id(leaf.inner): leaf for leaf in leaves if isinstance(leaf, _OnGpu)}
        devices = [leaf for leaf in leaves if isinstance(leaf, torch.device)]
        if not wrappers and _LABEL not in devices:
            return operation(*args, **kwargs)
        if operation.overloadpacket is aten.to:  # It arrives whole in inference mode.
            with self:
                return operation.decompose(*args, **kwargs)
        self._check(operation, args, leaves)
        args, kwargs = tree_map_only(_OnGpu, lambda tensor: tensor.inner, (args, kwargs))
        if "device" in kwargs and kwargs["device"] == _LABEL:
            kwargs["device"] = torch.device("cpu")
        result = operation(*args, **kwargs)
        leaves_the_gpu = devices and _LABEL not in devices
        if leaves_the_gpu or (operation is aten.copy_.default and id(result) not in wrappers):
            return result

        def wrap(inner):
            is_changed_in_place = operation._schema.is_mutable and id(inner) in wrappers
            return wrappers[id(inner)] if is_changed_in_place else self._allocate(inner)

        return tree_map_only(Tensor, wrap, result)

    def reset_peak(self, device=None):
        self.peak_bytes = self._bytes

    def _check(self, operation, args, leaves):
        """Raise where a GPU would, and note what the tests ask about."""
        kind, name = operation.overloadpacket, operation.overloadpacket.__name__
        self.operations[name] += 1
        if kind in _INDEXING and isinstance(args[0], _OnGpu):
            leaves = args[2:]
        on_cpu = [leaf for leaf in leaves if isinstance(leaf, Tensor) and leaf.is_cpu]
        if kind not in _TRANSFERS and any(isinstance(leaf, _OnGpu) for leaf in tree_leaves(args)):
            is_written = operation._schema.is_mutable and any(args[0] is t for t in on_cpu)
            if is_written or any(tensor.ndim for tensor in on_cpu):  # A scalar may stay behind.
                raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
        is_max = name.startswith("_embedding_bag") and "backward" in name and args[8] == _MAX_MODE
        if is_max and torch.are_deterministic_algorithms_enabled():
            raise RuntimeError(f"{name} does not have a deterministic implementation for maxima")
        self.used_tf32 |= name.startswith("conv") and torch.backends.cudnn.allow_tf32

    def _allocate(self, inner):
        """Put a CPU tensor on the GPU, and count its memory for as long as it lives."""
        if not inner.is_sparse and (storage := inner.untyped_storage()) not in self._storages:
            self._storages.add(storage)
            self._count(storage.nbytes())
            weakref.finalize(storage, self._count, -storage.nbytes())
        return _OnGpu(inner)

    def _count(self, n_bytes):
        self._bytes += n_bytes
        self.peak_bytes = max(self.peak_bytes, self._bytes)


class _Relabelling(TorchFunctionMode):
    """This mode shows Python code the device "cuda:0" where torch's C++ code has "cpu:1"."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function is Tensor.cuda:
            function, args = Tensor.to, (args[0], GPU)
        if function is Tensor.to:
            args = [_LABEL if _names_the_gpu(argument) else argument for argument in args]
        elif function is Tensor.new_tensor:
            kwargs.setdefault("device", args[0].device)
        if function is not torch._C._nn._parse_to and _names_the_gpu(kwargs.get("device")):
            kwargs["device"] = _LABEL
        if function in _CONSTRUCTORS and kwargs.get("device") == _LABEL:
            return function(*args, **kwargs | {"device": "cpu"}).to(_LABEL)
        result = function(*args, **kwargs)
        return GPU if isinstance(result, torch.device) and result == _LABEL else result


def _names_the_gpu(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


@contextmanager
def pretend_gpu():
    """Give the machine one pretend GPU until the block ends, and yield its `PretendGpu`."""
    gpu, autocast = PretendGpu(), torch.autocast.__init__
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "get_device_properties": lambda device=None: _PROPERTIES,
        "get_device_name": lambda device=None: _PROPERTIES.name,
        "get_device_capability": lambda device=None: (_PROPERTIES.major, _PROPERTIES.minor),
        "is_current_stream_capturing": lambda: False,
        "mem_get_info": lambda device=None: (gpu.free_bytes, _PROPERTIES.total_memory),
        "reset_peak_memory_stats": gpu.reset_peak,
        "max_memory_allocated": lambda device=None: gpu.peak_bytes,
        "max_memory_reserved": lambda device=None: gpu.peak_bytes,
        # It draws from the CPU's generator.
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "get_rng_state_all": list,
        "set_rng_state_all": lambda states: None,
    }
    is_enabled, dtype = torch.is_autocast_enabled, torch.get_autocast_dtype
    patches = [
        patch.multiple(torch.cuda, **answers),
        patch.object(torch.autocast, "__init__", _on_the_cpu(autocast)),
        patch.object(torch, "is_autocast_enabled", lambda device="cuda": is_enabled("cpu")),
        patch.object(torch, "get_autocast_dtype", lambda device: dtype("cpu")),
        # A module must change its parameters' class when it moves, and yet keep the same objects.
        patch.object(torch.__future__, "_swap_module_params_on_conversion", True),
    ]
    with ExitStack() as stack:
        for context in (*patches, gpu, _Relabelling()):
            stack.enter_context(context)
        _foreach_supported_types.append(_OnGpu)
        stack.callback(_foreach_supported_types.remove, _OnGpu)
        yield gpu


def _on_the_cpu(autocast):
    return lambda self, device_type, *args, **kwargs: autocast(self, "cpu", *args, **kwargs)
