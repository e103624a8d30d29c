"""This module lets a kernel's threads take its tasks one by one, each as soon as it is free.

`prange` alone gives every thread an equal share in advance, so all of them wait for one whose core
is busy with another process. A kernel's result must not depend on which thread takes which task.

    tasks = queue(n_tasks)
    for _ in prange(n_tasks):
        for task in take(tasks):
            ...
"""

from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from xmtc_baselines.jit import subroutine


class _TakerType(types.SimpleIteratorType):
    """This is numba's type for an iterator over a queue."""


@register_model(_TakerType)
class _TakerModel(models.PrimitiveModel):
    """This tells numba to represent that iterator as the queue's address."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, manager[types.CPointer(types.int64)].get_value_type())


@subroutine()
def queue(n_tasks: int) -> np.ndarray:
    """Return a queue of the tasks from 0 up to `n_tasks`. It holds the next one, and the end."""
    return np.array((0, n_tasks), np.int64)


@intrinsic
def take(_: Any, tasks: Any) -> Any:
    """Iterate over those tasks of a queue that no other thread has taken."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(tasks)(context, builder, arguments[0]).data

    return _TakerType("Taker", types.int64)(tasks), emit


@lower_builtin("iternext", _TakerType)
@iternext_impl(RefType.UNTRACKED)
def _take_next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    [tasks], one = arguments, context.get_constant(types.int64, 1)
    task = builder.atomic_rmw("add", tasks, one, "monotonic")
    result.set_valid(builder.icmp_signed("<", task, builder.load(builder.gep(tasks, [one]))))
    result.yield_(task)


@subroutine()
def share(task: int, n_tasks: int, n_items: int) -> tuple[int, int]:
    """Return the first of a task's items and the one after its last, if all get equally many."""
    return task * n_items // n_tasks, (task + 1) * n_items // n_tasks
